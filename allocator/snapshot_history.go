package allocator

import (
	"time"

	"github.com/tender/tender/allocator/internal/wire"
	"github.com/tender/tender/internal/sharetree"
)

// codeHistory codes usage, once every client is in the tree.
func (s *archive) codeHistory() {
	st := s.a.state
	var past sharetree.Past
	if !s.Reading() {
		past = st.Ledger.Now.Shares.Past()
	}
	if s.version >= 2 {
		codeUsage := func(u *sharetree.Usage) { wire.Int(s.Codec, &u.Share, &u.Gap, &u.Era) }
		wire.Int(s.Codec, &st.LastTurnover)
		wire.Int(s.Codec, &past.HalfLife)
		wire.Slice(s.Codec, &past.Nodes, codeUsage)
		codeMap(s, &past.Retired, codeUsage)
	}
	if s.Loaded() && s.Require(st.LastTurnover >= 0 && st.LastTurnover <= st.Now, "the last start or end is out of range") {
		s.Require(st.Ledger.Now.Shares.SetPast(past, time.Duration(st.Now)), "usage is out of range")
	}
}
