package allocator

import "github.com/tender/tender/allocator/internal/cluster"

// The functions here copy the public types to their twins in package cluster, and
// back. They share slices and maps, so clone what a caller may keep.

func frameworkIn(f Framework) cluster.FrameworkSpec {
	return cluster.FrameworkSpec{
		ID: cluster.FrameworkID(f.ID), Roles: f.Roles, Suppressed: f.Suppressed,
		Sized: f.Sized, GPU: f.GPU, Revocable: f.Revocable, Shared: f.Shared, NoRefined: f.NoRefined, MaxOffers: f.MaxOffers,
		Minimums: f.Minimums, Constraints: f.Constraints, Tolerations: f.Tolerations,
	}
}

func frameworkOut(f *cluster.FrameworkSpec) Framework {
	return Framework{
		ID: FrameworkID(f.ID), Roles: f.Roles, Suppressed: f.Suppressed,
		Sized: f.Sized, GPU: f.GPU, Revocable: f.Revocable, Shared: f.Shared, NoRefined: f.NoRefined, MaxOffers: f.MaxOffers,
		Minimums: f.Minimums, Constraints: f.Constraints, Tolerations: f.Tolerations,
	}
}

func requestIn(r Request) cluster.RequestSpec {
	return cluster.RequestSpec{
		ID: cluster.RequestID(r.ID), Role: r.Role, Resources: r.Resources, Ports: r.Ports, Count: r.Count,
		Priority: r.Priority, Protected: r.Protected, Constraint: r.Constraint, Neighbors: r.Neighbors,
		Labels: r.Labels, Tolerations: r.Tolerations, Hints: r.Hints,
		Min: r.Min, MinAvailable: r.MinAvailable, Prefer: r.Prefer,
		Retry: cluster.Retry{Max: r.Retry.Max, Backoff: r.Retry.Backoff, Elsewhere: r.Retry.Elsewhere},
	}
}

func requestOut(r *cluster.RequestSpec) Request {
	return Request{
		ID: RequestID(r.ID), Role: r.Role, Resources: r.Resources, Ports: r.Ports, Count: r.Count,
		Priority: r.Priority, Protected: r.Protected, Constraint: r.Constraint, Neighbors: r.Neighbors,
		Labels: r.Labels, Tolerations: r.Tolerations, Hints: r.Hints,
		Min: r.Min, MinAvailable: r.MinAvailable, Prefer: r.Prefer,
		Retry: Retry{Max: r.Retry.Max, Backoff: r.Retry.Backoff, Elsewhere: r.Retry.Elsewhere},
	}
}

func windowIn(w *Window) *cluster.Window {
	if w == nil {
		return nil
	}
	return &cluster.Window{Start: w.Start.Round(0).UTC(), Duration: w.Duration}
}

func windowOut(w *cluster.Window) *Window {
	if w == nil {
		return nil
	}
	return &Window{Start: w.Start, Duration: w.Duration}
}

func reclaimIn(c ReclaimConfig) cluster.ReclaimRules {
	return cluster.ReclaimRules{
		Enabled: c.Enabled, NoFairShare: c.NoFairShare, ByPriority: c.ByPriority, ObserveOnly: c.ObserveOnly,
		Delay: c.Delay, MinRuntime: c.MinRuntime, MaxUnderNotice: c.MaxUnderNotice,
		StrictOrder: c.StrictOrder, LossRatio: c.LossRatio,
	}
}
