package resources

import (
	"cmp"
	"slices"
)

const diskName = "disk"

// Source says where a disk is, when it is not the agent's root disk.
type Source struct {
	_ [0]func()

	// Root is the disk's directory on the agent. It is required.
	Root string `json:"root"`
	// Mount marks a MOUNT disk, a whole file system that cannot be divided.
	// Otherwise it is a PATH disk, which can.
	Mount bool `json:"mount,omitempty"`
}

// Volume is disk space whose data outlives the tasks that use it. ContainerPath
// and ReadOnly say how a task mounts it, and not which volume it is.
type Volume struct {
	_ [0]func()

	// ID is required, and unique among one role's volumes on an agent.
	ID string `json:"id"`
	// Principal says who created the volume. It is optional.
	Principal string `json:"principal,omitempty"`
	// ContainerPath is where tasks see the volume. It is optional.
	ContainerPath string `json:"container_path,omitempty"`
	// ReadOnly says that tasks cannot write to the volume.
	ReadOnly bool `json:"read_only,omitempty"`
}

func (s *Source) validate() error {
	switch {
	case s == nil:
		return nil
	case s.Root == "":
		return invalid("disk source has no root")
	}
	return checkUTF8("disk root", s.Root)
}

func (v *Volume) validate() error {
	if v == nil {
		return nil
	}
	return cmp.Or(
		checkName("volume ID", v.ID),
		checkPrincipal(v.Principal),
		checkUTF8("container path", v.ContainerPath),
	)
}

func (t *traits) mount() bool { return t.source != nil && t.source.Mount }

// Source returns the source of a PATH or MOUNT disk.
func (it Item) Source() (Source, bool) { return optional(it.traits().source) }

// Volume returns the persistent volume that the item is.
func (it Item) Volume() (Volume, bool) { return optional(it.traits().volume) }

func optional[T any](p *T) (value T, present bool) {
	if p == nil {
		return value, false
	}
	return *p, true
}

// Shared reports whether the item is a volume that many tasks can use at once.
func (it Item) Shared() bool { return it.traits().shared }

// Divisible reports whether part of the item can be used. Mount disks and
// volumes go whole or not at all.
func (it Item) Divisible() bool {
	return it.detail == nil || it.detail.traits.volume == nil && !it.detail.traits.mount()
}

// WithSource returns the item, which must be the scalar "disk", on that source.
func (it Item) WithSource(s Source) Item {
	return it.edit(func(t *traits) { t.source = &s })
}

// WithVolume returns the item, which must be the scalar "disk", as that volume.
func (it Item) WithVolume(v Volume) Item {
	return it.edit(func(t *traits) { t.volume = &v })
}

// AsShared returns the item, which must be a volume, marked shared.
func (it Item) AsShared() Item {
	return it.edit(func(t *traits) { t.shared = true })
}

// WithoutVolumes returns the disk that r's volumes are made of, with its
// reservations and sources. Every item must be a volume.
func (r Resources) WithoutVolumes() (Resources, error) {
	return r.transform(func(it Item) (Item, error) {
		if it.traits().volume == nil {
			return it, invalid("it is not a volume")
		}
		return it.edit(func(t *traits) { t.volume, t.shared = nil, false }), nil
	})
}

// mountedAlike tells apart items that compare equal.
func mountedAlike(a, b Item) bool { return a.traits().text == b.traits().text }

// duplicate is the error for meeting an indivisible item a second time.
func (it Item) duplicate() error {
	if t := it.traits(); t.volume == nil {
		return duplicateMount(t.source.Root)
	}
	return invalid("volume %s appears twice", excerpt(it.traits().volumeID))
}

func duplicateMount(root string) error {
	return invalid("mount disk %s appears twice", excerpt(root))
}

// checkDisks refuses a volume or mount disk that appears in two guises, such as
// reserved and unreserved. The disks are in canonical order.
func checkDisks(disks []Item) error {
	roots := make([]string, 0, smallBundle)
	previous := &noTraits
	for _, it := range disks {
		t := it.traits()
		if t.volume != nil && t.volumeID == previous.volumeID && t.role == previous.role {
			return it.duplicate()
		}
		if t.mount() {
			roots = append(roots, t.source.Root)
		}
		previous = t
	}
	slices.Sort(roots)
	for i := 1; i < len(roots); i++ {
		if roots[i] == roots[i-1] {
			return duplicateMount(roots[i])
		}
	}
	return nil
}
