package allocator

import (
	"fmt"

	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/resources"
)

// noteDevices remembers the first scalar that a request would have to put on devices.
func (p *prospects) noteDevices(ag *cluster.Agent, r *cluster.Request) {
	for backed := range ag.Total.Devices.ByResource() {
		if p.backed == nil && r.Shape.Bundle.Scalars.At(backed[0].Index) > 0 {
			p.backed = backed[0].Name
		}
	}
}

// describeDevices returns a phrase, to follow a request's needs, on what they mean for devices.
func (p *prospects) describeDevices(r *cluster.Request) string {
	if p.backed == nil {
		return ""
	}
	switch name, amount := p.backed.Resource, r.Shape.Bundle.Scalars.At(p.backed.Index); {
	case amount < device.Whole:
		return fmt.Sprintf(" (its %s on one device)", name)
	case device.Placeable(amount):
		return fmt.Sprintf(" (its %s on %s)", name, counted(int(amount/device.Whole), "idle device"))
	default:
		return fmt.Sprintf(" (%v %s never goes on devices, being neither part of one nor a whole number)", resources.Amount(amount), name)
	}
}
