package allocator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tender/tender/allocator/internal/device"
	"github.com/tender/tender/allocator/internal/ledger"
	"github.com/tender/tender/resources"
)

// devicesOut returns parts in the form that users see.
func devicesOut(parts device.Parts) []Device {
	if len(parts) == 0 {
		return nil
	}
	devices := make([]Device, len(parts))
	for i, p := range parts {
		devices[i] = Device{Resource: p.Resource, ID: p.ID, Amount: resources.Amount(p.Amount)}
	}
	return devices
}

// agentDevicesOut is devicesOut for an [Agent], which leaves the amounts out.
func agentDevicesOut(total *ledger.Bundle) []Device {
	devices := devicesOut(total.Devices)
	for i := range devices {
		devices[i].Amount = 0
	}
	return devices
}

// devicesIn checks and sorts a list of devices. Amounts that are left out stay
// zero. The parts may be used only if their resources had been admitted.
func (a *Allocator) devicesIn(devices []Device) (device.Parts, error) {
	if len(devices) > device.Most {
		return nil, fmt.Errorf("%w: %d devices are listed, and the most is %d", ErrLimit, len(devices), device.Most)
	}
	names, parts := make([]device.Name, len(devices)), make(device.Parts, len(devices))
	for i, d := range devices {
		if err := cmp.Or(checkID("device", d.ID), checkID("device's resource", d.Resource)); err != nil {
			return nil, err
		}
		if d.Amount < 0 || d.Amount > resources.Unit {
			return nil, fmt.Errorf("%w: device %q of %s has the amount %v, but a device is one unit", ErrInvalid, d.ID, d.Resource, d.Amount)
		}
		index, _ := a.state.Ledger.Names.Index(d.Resource)
		names[i] = device.Name{Resource: d.Resource, ID: d.ID, Index: index}
		parts[i] = device.Part{Name: &names[i], Amount: int64(d.Amount)}
	}
	slices.SortFunc(parts, device.Compare)
	for i := 1; i < len(parts); i++ {
		if p := parts[i]; device.Compare(parts[i-1], p) == 0 {
			return nil, fmt.Errorf("%w: device %q of %s is listed twice", ErrInvalid, p.ID, p.Resource)
		}
	}
	return parts, nil
}

// scalarOf returns the total of a name, which is 0 unless it is a scalar's.
func scalarOf(r resources.Resources, name string) (sum resources.Amount) {
	for item := range r.All() {
		if item.Name() == name {
			sum += item.Amount()
		}
	}
	return sum
}

// agentDevices returns an agent's devices, if there is one for each unit of their scalars.
func (a *Allocator) agentDevices(devices []Device, r resources.Resources) (device.Parts, error) {
	if len(devices) == 0 {
		return nil, nil
	}
	parts, err := a.devicesIn(devices)
	if err != nil {
		return nil, err
	}
	for i, p := range parts {
		if p.Amount != 0 && p.Amount != device.Whole {
			return nil, fmt.Errorf("%w: device %q of %s has the amount %v; leave it out, since an agent's devices are whole",
				ErrInvalid, p.ID, p.Resource, resources.Amount(p.Amount))
		}
		parts[i].Amount = device.Whole
	}
	for backed := range parts.ByResource() {
		name := backed[0].Resource
		if name == "disk" {
			return nil, fmt.Errorf("%w: devices cannot back disk, which has sources and volumes instead", ErrInvalid)
		}
		if have := scalarOf(r, name); int64(have) != backed.Sum() {
			return nil, fmt.Errorf("%w: it lists %s of %s, but has %v of that scalar; there must be one for each unit",
				ErrInvalid, counted(len(backed), "device"), name, have)
		}
	}
	return parts, nil
}

// taskDevices returns the devices that a task names, if they add up to its scalars
// and it spans none: it may use only part of at most one device of a resource.
func (a *Allocator) taskDevices(devices []Device, r resources.Resources) (device.Parts, error) {
	if len(devices) == 0 {
		return nil, nil
	}
	parts, err := a.devicesIn(devices)
	if err != nil {
		return nil, err
	}
	for named := range parts.ByResource() {
		name, partial := named[0].Resource, 0
		have := scalarOf(r, name)
		if have == 0 {
			return nil, fmt.Errorf("%w: it names device %q of %s, but has none of that scalar", ErrInvalid, named[0].ID, name)
		}
		for i := range named {
			named[i].Amount = cmp.Or(named[i].Amount, min(int64(have), device.Whole))
			if named[i].Amount < device.Whole {
				partial++
			}
		}
		if sum := resources.Amount(named.Sum()); sum != have {
			return nil, fmt.Errorf("%w: its devices add up to %v %s, but it has %v", ErrInvalid, sum, name, have)
		}
		if partial > 1 {
			return nil, fmt.Errorf("%w: it names parts of %d devices of %s, but a share cannot span devices", ErrInvalid, partial, name)
		}
	}
	return parts, nil
}

// checkPlaceable refuses an amount that cannot go on devices.
func checkPlaceable(name string, amount int64) error {
	if device.Placeable(amount) {
		return nil
	}
	return fmt.Errorf("%w: %v %s is neither part of one device nor a whole number of them", ErrInvalid, resources.Amount(amount), name)
}
