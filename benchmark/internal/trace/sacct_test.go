package trace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/benchmark/internal/trace"
)

func sacct(resources ...string) trace.Layout {
	layout := trace.Layout{Format: trace.Sacct, Resources: map[string]string{}}
	for _, name := range resources {
		layout.Resources[name] = name
	}
	return layout
}

func full(t *trace.Trace) (rows []string) {
	for i, row := range brief(t) {
		rows = append(rows, fmt.Sprintf("%s on %d, limit %s, waited %s", row, t.Rows[i].Nodes, t.Rows[i].Estimate, t.Rows[i].Wait))
	}
	return rows
}

const wildSacct = `JobID|JobName|User|Account|Submit|Start|Elapsed|Timelimit|AllocTRES|State
41|"fit|ann|lab|2024-03-15T09:00:00|2024-03-15T09:00:05|1-02:00:00|2-00:00:00|billing=9,cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=1.50G,node=2|COMPLETED
41.batch|batch||lab|2024-03-15T09:00:05|2024-03-15T09:00:05|1-02:00:00||cpu=4,mem=768M,node=1|COMPLETED
42_[2-9%2]|sweep|bob|lab|2024-03-15T09:01:00|Unknown|00:00:00|Partition_Limit||PENDING
42_1|a|b 5"|bob|lab|2024-03-15T09:01:00|2024-03-15T09:01:00|10:30|UNLIMITED|cpu=1K,gres/gpu:a=1,gres/gpu:b=2,mem=1T,node=16|CANCELLED by 7
JobID|JobName|User|Account|Submit|Start|Elapsed|Timelimit|AllocTRES|State
43|gone|bob|lab|2024-03-15T09:02:00|None|00:00:00|30:00||CANCELLED by 7
44+1|x|cy|ops|2024-03-15T09:03:00|2024-03-15T10:03:00|00:00:01|30:00|cpu=1,mem=100K,node=1|FAILED
`

func TestSacctInTheWild(t *testing.T) {
	for name, text := range map[string]string{"-P": wildSacct, "-p": strings.ReplaceAll(wildSacct, "\n", "|\r\n")} {
		got, err := trace.Read(strings.NewReader(text), sacct("cpus", "gpus", "mem"))
		require.NoError(t, err, name)
		assert.Equal(t, []string{
			"#41 ann at 0s for 26h0m0s [8 2 1536] on 2, limit 48h0m0s, waited 5s",
			"#42_1 bob at 1m0s for 10m30s [1024 3 1.048576e+06] on 16, limit 0s, waited 0s",
			"#44+1 cy at 3m0s for 1s [1 0 1] on 1, limit 30m0s, waited 1h0m0s",
		}, full(got), name)
		assert.Equal(t, 2, got.Skipped, name)
	}
}

func TestSacctGivesOnlyWhatIsAskedFor(t *testing.T) {
	layout := sacct("gpus")
	layout.Columns.Role = "account"
	got, err := trace.Read(strings.NewReader(wildSacct), layout)
	require.NoError(t, err)
	assert.Equal(t, []string{"#41 lab at 0s for 26h0m0s [2]", "#42_1 lab at 1m0s for 10m30s [3]"}, brief(got))
	assert.Equal(t, 3, got.Skipped)
}

func TestSacctTakesSlurmsOwnNamesForResources(t *testing.T) {
	got, err := trace.Read(strings.NewReader(wildSacct), sacct("billing", "cpu", "gpu"))
	require.NoError(t, err)
	assert.Equal(t, "#41 ann at 0s for 26h0m0s [9 8 2]", brief(got)[0])
}

func TestSacctWithOtherColumns(t *testing.T) {
	for _, text := range []string{
		"ncpus|nnodes|reqmem|timelimitraw|elapsedraw|start|submit|account|jobidraw\n4|2|1Gc|90|60|1710493205|1710493200|lab|7\n",
		"JobID|User|Submit|Start|End|Timelimit|AllocCPUS|NNodes|ReqMem\n7|lab|2024-03-15T09:00:00|2024-03-15T09:00:05|2024-03-15T09:01:05|01:30:00|4|2|2Gn",
		`"JobID"|"User"|"Submit"|"Start"|"Elapsed"|"Timelimit"|"AllocTRES"` + "\n" + `"7"|"lab"|"0"|"5"|"01:00"|"90:00"|"cpu=4,mem=4G,node=2"`,
		"JobID,User,Submit,Start,Elapsed,Timelimit,ReqTRES\n7,lab,2024-03-15 09:00:00,2024-03-15 09:00:05,0:01:00,1:30:00,\"cpu=4,mem=4G,node=2\"\n",
	} {
		got, err := trace.Read(strings.NewReader(text), sacct("cpus", "mem", "nodes"))
		require.NoError(t, err, text)
		assert.Equal(t, []string{"#7 lab at 0s for 1m0s [4 4096 2] on 2, limit 1h30m0s, waited 5s"}, full(got), text)
	}
}

func TestSacctRefusals(t *testing.T) {
	const header = "JobID|User|Submit|Elapsed|AllocTRES\n"
	for text, want := range map[string]string{
		"JobID|JobName|Account|AllocCPUS|State\n":      `has the columns ["Submit" "Elapsed or ElapsedRaw or End"]: write the log with sacct -a`,
		"JobID    User    Submit    Elapsed  NCPUS\n":  "write the log with sacct -a",
		"JobID|User|Submit|End|NCPUS\n":                "neither Start nor Elapsed",
		header + "7|a|2024-03-15|10:00|cpu=4,mem=1+\n": `line 2: column "AllocTRES": "cpu=4,mem=1+": "mem=1+" is not a resource and its amount`,
		header + "7|a|2024-03-15|soon|cpu=4\n":         `line 2: column "Elapsed"`,
		header + "7|a|45366.375|10:00|cpu=4\n":         "a spreadsheet's count of days",
		header + "7|a|b|2024-03-15|10:00|cpu=4\n":      "line 2: 6 fields",
	} {
		_, err := trace.Read(strings.NewReader(text), sacct("cpus"))
		assert.ErrorContains(t, err, want, text)
	}
}

func FuzzReadSacct(f *testing.F) {
	f.Add(wildSacct, false)
	f.Add("JobID|User|Submit|Start|End|TimelimitRaw|NCPUS|NNodes|ReqMem\n7|a|1710493200|1710493205|1710493265|90|4|2K|2Gn\n8|a|0|x\n", true)
	f.Fuzz(func(t *testing.T, text string, skip bool) {
		layout := sacct("cpus")
		layout.SkipBadRows = skip
		if got, err := trace.Read(strings.NewReader(text), layout); err == nil {
			checkRows(t, got)
		}
	})
}
