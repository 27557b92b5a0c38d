package allocator

import (
	"github.com/tender/tender/allocator/internal/cluster"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/allocator/internal/wire"
)

func (s *archive) codeDevices(devices *[]Device) {
	if s.version < 2 {
		return
	}
	wire.Slice(s.Codec, devices, func(d *Device) {
		wire.Text(s.Codec, &d.Resource, &d.ID)
		wire.Int(s.Codec, &d.Amount)
	})
}

// codeBundle codes a bundle's resources, and the devices that they are on.
func (s *archive) codeBundle(b **ledger.Bundle) {
	var devices []Device
	if !s.Reading() {
		devices = devicesOut((*b).Devices)
	}
	s.codeBundleResources(b)
	s.codeDevices(&devices)
	if !s.Loaded() || len(devices) == 0 {
		return
	}
	names := make([]string, len(devices))
	for i, d := range devices {
		names[i] = d.Resource
		s.Require(d.Amount > 0, "a part of a device is empty")
	}
	s.Fail(s.a.state.AdmitNames(names))
	parts, err := s.a.devicesIn(devices)
	s.Fail(err)
	*b = (*b).WithDevices(parts)
}

// checkAgentDevices requires of a total what [Allocator.AddAgent] does.
func (s *archive) checkAgentDevices(total *ledger.Bundle) {
	_, err := s.a.agentDevices(devicesOut(total.Devices), total.Resources)
	s.Fail(err)
}

// checkHeldDevices requires that the devices of an offer or a task add up to its
// scalars. It may go without only where its agent has too few.
func (s *archive) checkHeldDevices(h *cluster.Holding) {
	for parts := range h.Bundle.Devices.ByResource() {
		s.Require(parts.Sum() == h.Bundle.Scalars.At(parts[0].Index), "devices do not add up to their scalar")
	}
	for backed := range h.Agent.Total.Devices.ByResource() {
		amount := h.Bundle.Scalars.At(backed[0].Index)
		s.Require(amount == 0 || amount > backed.Sum() || len(h.Bundle.Devices.Of(backed[0].Resource)) > 0, "a scalar is on no device")
	}
}
