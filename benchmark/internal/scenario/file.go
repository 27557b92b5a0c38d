package scenario

import "github.com/tender/tender/benchmark/internal/trace"

// These types are the JSON form. A pointer tells an absent key from a zero.
// Counts are float64 so that 4.0 and 1e3 are read as what they say.

type fileSpec struct {
	Agents   []agentSpec  `json:"agents"`
	Roles    []roleSpec   `json:"roles"`
	Jobs     []jobSpec    `json:"jobs"`
	Trace    *traceSpec   `json:"trace"`
	Events   []eventSpec  `json:"events"`
	Settings settingsSpec `json:"settings"`
}

type agentSpec struct {
	ID         string   `json:"id"`
	Count      *float64 `json:"count"`
	Resources  string   `json:"resources"`
	Attributes string   `json:"attributes"`
	Devices    []string `json:"devices"`
}

type roleSpec struct {
	Role      string   `json:"role"`
	Weight    *float64 `json:"weight"`
	Guarantee string   `json:"guarantee"`
	Limit     string   `json:"limit"`
}

type jobSpec struct {
	ID              string              `json:"id"`
	Role            string              `json:"role"`
	Submit          *float64            `json:"submit"`
	Tasks           *float64            `json:"tasks"`
	Resources       string              `json:"resources"`
	Duration        *float64            `json:"duration"`
	Gang            bool                `json:"gang"`
	Priority        int                 `json:"priority"`
	Protected       bool                `json:"protected"`
	Estimate        *float64            `json:"estimate"`
	Deadline        *float64            `json:"deadline"`
	Require         map[string]string   `json:"require"`
	Tolerations     []tolerationSpec    `json:"tolerations"`
	CheckpointEvery *float64            `json:"checkpoint_every"`
	SaveSeconds     *float64            `json:"save_seconds"`
	RestoreSeconds  *float64            `json:"restore_seconds"`
	Min             *float64            `json:"min"`
	Prefer          []map[string]string `json:"prefer"`
	Labels          string              `json:"labels"`
	Neighbors       []neighborSpec      `json:"neighbors"`
	FailAfter       []float64           `json:"fail_after"`
	Retry           retrySpec           `json:"retry"`
}

type neighborSpec struct {
	Rule      string            `json:"rule"`
	Attribute string            `json:"attribute"`
	Tasks     map[string]string `json:"tasks"`
	Prefer    bool              `json:"prefer"`
	Wait      *float64          `json:"wait"`
}

type retrySpec struct {
	Max       int      `json:"max"`
	Backoff   *float64 `json:"backoff"`
	Elsewhere bool     `json:"elsewhere"`
}

type tolerationSpec struct {
	Key     string   `json:"key"`
	Seconds *float64 `json:"seconds"`
}

type traceSpec struct {
	File           string            `json:"file"`
	Format         string            `json:"format"`
	SkipBadRows    bool              `json:"skip_bad_rows"`
	Columns        trace.Columns     `json:"columns"`
	Resources      map[string]string `json:"resources"`
	Separator      string            `json:"separator"`
	Decimal        string            `json:"decimal"`
	DateLayout     string            `json:"date_layout"`
	FailingShare   float64           `json:"failing_share"`
	SavingShare    float64           `json:"saving_share"`
	SaveSeconds    *float64          `json:"save_seconds"`
	RestoreSeconds *float64          `json:"restore_seconds"`
}

type eventSpec struct {
	At      *float64 `json:"at"`
	Agent   string   `json:"agent"`
	Taint   string   `json:"taint"`
	Untaint string   `json:"untaint"`
	Remove  bool     `json:"remove"`
	DrainBy *float64 `json:"drain_by"`
	Cancel  string   `json:"cancel"`
}

type settingsSpec struct {
	Policy   *string  `json:"policy"`
	Offers   *string  `json:"offers"`
	Preset   *string  `json:"preset"`
	Until    *float64 `json:"until"`
	Seed     *int64   `json:"seed"`
	Sorter   *string  `json:"sorter"`
	HalfLife *float64 `json:"half_life"`
	Packing  *string  `json:"packing"`
	Grace    *float64 `json:"grace"`

	HoldAfter      *float64 `json:"hold_after"`
	GuessDurations *bool    `json:"guess_durations"`
	MaxHolds       *int     `json:"max_holds"`

	Delay          *float64 `json:"delay"`
	ReclaimGrace   *float64 `json:"reclaim_grace"`
	FairShare      *bool    `json:"fair_share"`
	ByPriority     *bool    `json:"by_priority"`
	StrictOrder    *bool    `json:"strict_order"`
	LossRatio      *float64 `json:"loss_ratio"`
	MinRuntime     *float64 `json:"min_runtime"`
	MaxUnderNotice *string  `json:"max_under_notice"`
	DeadZone       *float64 `json:"dead_zone"`
	ObserveOnly    *bool    `json:"observe_only"`
	KillTimeout    *float64 `json:"kill_timeout"`
}
