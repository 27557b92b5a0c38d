package packing

import (
	"cmp"
	"slices"

	"github.com/tender/tender/allocator/internal/device"
)

// An entry is a state in a roll, with enough of it to tell whether a task fits.
// Most do not, and are passed over without a look at the state's own memory.
type entry struct {
	state        *state // nil once it has ended
	serial, mask uint64
	cpus, mem    int64
	// most is the largest amount of the scalar that one task could have.
	most int64
}

// A roll lists the states in the order in which they began.
type roll struct {
	entries []entry
	ended   int
	last    uint64 // the latest serial
}

func (r *roll) add(s *state) {
	most := s.idle * device.Whole
	if s.devices == 0 {
		most = s.free
	}
	for free := range s.gaps.all() {
		most = max(most, free)
	}
	r.last++
	s.index = len(r.entries)
	r.entries = append(r.entries, entry{s, r.last, s.mask, s.freeCPUs, s.freeMem, most})
}

func (r *roll) remove(s *state) {
	r.entries[s.index].state = nil
	r.ended++
	if 2*r.ended <= len(r.entries) {
		return
	}
	r.entries, r.ended = slices.DeleteFunc(r.entries, func(e entry) bool { return e.state == nil }), 0
	for i, e := range r.entries {
		e.state.index = i
	}
}

// after returns the entries whose serials are above one.
func (r *roll) after(serial uint64) []entry {
	recent := r.entries[len(r.entries)-int(min(r.last-serial, uint64(len(r.entries)))):]
	i, _ := slices.BinarySearchFunc(recent, serial+1, func(e entry, serial uint64) int { return cmp.Compare(e.serial, serial) })
	return recent[i:]
}
