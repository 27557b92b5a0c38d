package allocator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

func TestReclaimBrake(t *testing.T) {
	for name, c := range map[string]struct {
		brake allocator.ReclaimConfig
		want  []string
	}{
		"none":           {allocator.ReclaimConfig{}, []string{"10s notice t4 by 25s: fair share", "10s notice t3 by 25s: fair share"}},
		"Delay":          {allocator.ReclaimConfig{Delay: 7 * time.Second}, []string{"17s notice t4 by 32s: fair share", "17s notice t3 by 32s: fair share"}},
		"Grace":          {allocator.ReclaimConfig{Grace: forSeconds(60)}, []string{"10s notice t4 by 70s: fair share", "10s notice t3 by 70s: fair share"}},
		"MinRuntime":     {allocator.ReclaimConfig{MinRuntime: 15 * time.Second}, []string{"15s notice t1 by 30s: fair share", "16s notice t2 by 31s: fair share"}},
		"MaxUnderNotice": {allocator.ReclaimConfig{MaxUnderNotice: resources.MustParseLimits("cpus:1")}, []string{"10s notice t4 by 25s: fair share"}},
		"DeadZone":       {allocator.ReclaimConfig{DeadZone: 0.1}, []string{"10s notice t4 by 25s: fair share"}},
		"NoFairShare":    {allocator.ReclaimConfig{NoFairShare: true}, nil},
		"ObserveOnly":    {allocator.ReclaimConfig{ObserveOnly: true}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.brake.Enabled = true
			r := lentCluster(t, allocator.Config{Reclaim: c.brake}, "")
			r.want("owner", ask("r", 4, "cpus:1"))
			r.expect(24, c.want...)
		})
	}
}

func TestCapOnNoticesOpensAsVictimsLeave(t *testing.T) {
	config := reclaiming()
	config.Reclaim.MaxUnderNotice = resources.MustParseLimits("cpus:1")
	r := lentCluster(t, config, "cpus:2")
	r.want("owner", ask("r", 2, "cpus:1"))
	r.round().is("notice t4 by 25s: guarantee")
	r.release("t4")
	r.round().is("offer owner a4 cpus:1", "notice t3 by 25s: guarantee")
}

func TestFairShareBrakesLeaveGuaranteesAlone(t *testing.T) {
	config := reclaiming()
	config.Reclaim.NoFairShare, config.Reclaim.DeadZone = true, 100
	r := lentCluster(t, config, "cpus:3")
	r.want("owner", ask("r", 4, "cpus:1"))
	assert.Equal(t, "t2,t3,t4", r.victims())
}

func TestObserveOnlyRescindsNoOffer(t *testing.T) {
	config := reclaiming()
	config.Reclaim.ObserveOnly = true
	r := newRig(t, config)
	r.agent("a1", "cpus:1")
	r.roles(guaranteed("owner", "cpus:1"))
	r.whole("guest")
	r.round()
	r.want("owner", ask("r", 1, "cpus:1"))
	r.expect(29)
}

func TestRepeatingARequestDoesNotRestartItsDelay(t *testing.T) {
	config := reclaiming()
	config.Reclaim.Delay = 10 * time.Second
	r := lentCluster(t, config, "cpus:1")
	r.want("owner", ask("r", 1, "cpus:1"))
	r.expect(15)
	r.want("owner", ask("r", 1, "cpus:1"))
	r.expect(20, "20s notice t4 by 35s: guarantee")
}

func TestZeroGraceKillsInTheSameRound(t *testing.T) {
	config := reclaiming()
	config.Grace = allocator.For(0)
	r := lentCluster(t, config, "cpus:1")
	r.want("owner", ask("r", 1, "cpus:1"))
	r.round().is("notice t4 by 10s: guarantee", "kill t4: guarantee")
}
