package allocator

import "github.com/tender/tender/allocator/internal/wire"

func (s *archive) codeEvents() {
	events := s.a.events[s.a.delivered:]
	wire.Slice(s.Codec, &events, func(e *Event) {
		// Each event is a flag for each kind up to its own, and then its fields.
		known := codeEvent(s, e, s.codeOffer) || codeEvent(s, e, s.codeLaunch) || codeEvent(s, e, s.codeRescind) ||
			codeEvent(s, e, s.codeRejected) || codeEvent(s, e, s.codeNotice) || codeEvent(s, e, s.codeWithdrawal) ||
			codeEvent(s, e, s.codeKill) || codeEvent(s, e, s.codeLost) || codeEvent(s, e, s.codeInverseOffer) ||
			codeEvent(s, e, s.codeWait) || codeEvent(s, e, s.codeHookPanic) || s.version >= 2 && codeEvent(s, e, s.codeEnded)
		s.Require(known, "an event is of no known kind")
	})
	if s.Reading() {
		s.a.events = events
	}
}

// codeEvent codes an event if it is of one kind, and reports whether it is.
func codeEvent[E any, P interface {
	*E
	Event
}](s *archive, e *Event, fields func(P)) bool {
	typed, is := (*e).(P)
	if !s.If(is) {
		return false
	}
	if s.Reading() {
		typed = new(E)
		*e = typed
	}
	fields(typed)
	return true
}

func (s *archive) codeOffer(e *Offer) {
	s.codeSerial(&e.ID.id)
	wire.Text(s.Codec, (*string)(&e.Framework), (*string)(&e.Role), (*string)(&e.Agent), (*string)(&e.Request))
	s.resources.Code(s.Codec, &e.Resources)
	s.attributes.Code(s.Codec, &e.Attributes)
	wire.Int(s.Codec, &e.GangSize)
	s.Time(&e.Expires)
	s.codeWindow(&e.Maintenance)
	s.codeDevices(&e.Devices)
}

func (s *archive) codeLaunch(e *Launch) {
	wire.Text(s.Codec, (*string)(&e.Task), (*string)(&e.Framework), (*string)(&e.Role), (*string)(&e.Agent), (*string)(&e.Request))
	s.resources.Code(s.Codec, &e.Resources)
	s.codeDevices(&e.Devices)
}

func (s *archive) codeRescind(e *Rescind) {
	s.codeSerial(&e.Offer.id)
	wire.Text(s.Codec, (*string)(&e.Framework), (*string)(&e.Cause))
}

func (s *archive) codeRejected(e *Rejected) {
	wire.Text(s.Codec, (*string)(&e.Task), (*string)(&e.Framework), (*string)(&e.Request), (*string)(&e.Cause), &e.Hook, &e.Message)
}

func (s *archive) codeNotice(e *Notice) {
	s.codeSerial(&e.ID.id)
	wire.Int(s.Codec, &e.Revision)
	wire.Text(s.Codec, (*string)(&e.Framework), (*string)(&e.Cause))
	s.Bool(&e.Negotiable)
	s.quantities.Code(s.Codec, &e.Amounts)
	s.Time(&e.Deadline)
	wire.Slice(s.Codec, &e.Victims, func(v *Victim) {
		wire.Text(s.Codec, (*string)(&v.Task), (*string)(&v.Agent))
		s.Time(&v.Deadline)
	})
}

func (s *archive) codeWithdrawal(e *Withdrawal) {
	s.codeSerial(&e.Notice.id)
	wire.Text(s.Codec, &e.Framework)
}

func (s *archive) codeKill(e *Kill) {
	wire.Text(s.Codec, (*string)(&e.Task), (*string)(&e.Framework), (*string)(&e.Agent), (*string)(&e.Cause))
}

func (s *archive) codeLost(e *Lost) {
	wire.Text(s.Codec, (*string)(&e.Task), (*string)(&e.Framework), (*string)(&e.Agent))
}

func (s *archive) codeInverseOffer(e *InverseOffer) {
	s.codeSerial(&e.ID.id)
	wire.Text(s.Codec, (*string)(&e.Framework), (*string)(&e.Agent))
	s.Time(&e.Window.Start)
	wire.Int(s.Codec, &e.Window.Duration)
}

func (s *archive) codeWait(e *Wait) {
	s.codeSerial(&e.ID.id)
	wire.Text(s.Codec, (*string)(&e.Framework), &e.Hook)
	codeTexts(s, &e.Tasks)
	s.Time(&e.Deadline)
}

func (s *archive) codeHookPanic(e *HookPanic) {
	wire.Text(s.Codec, (*string)(&e.Framework), &e.Hook, &e.Message)
}
