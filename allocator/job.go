package allocator

import (
	"slices"

	"github.com/tender/tender/allocator/internal/cluster"
)

func subjectOf(j *cluster.Job) Subject {
	return Subject{Role: j.Client.Role, Framework: FrameworkID(j.Client.Framework.Spec.ID), Request: RequestID(slices.MinFunc(j.Members, cluster.ByRequestID).Spec.ID)}
}
