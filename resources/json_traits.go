package resources

// reservationJSON is Mesos's Resource.ReservationInfo message.
type reservationJSON struct {
	Type      string `json:"type,omitempty"`
	Role      Role   `json:"role,omitempty"`
	Principal string `json:"principal,omitempty"`
	Labels    struct {
		Labels []labelJSON `json:"labels"`
	} `json:"labels,omitzero"`
}

type labelJSON struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// stack reads either form of reservation. Mesos's endpoints write both at once.
func (m *resourceJSON) stack() ([]Reservation, error) {
	messages := m.Reservations
	switch n := len(messages); {
	case n == 0:
		messages = m.oldStack()
	case m.Role != nil && *m.Role != defaultRole && *m.Role != messages[n-1].Role:
		return nil, invalid("role %s is not that of the last reservation", excerpt(string(*m.Role)))
	}
	var stack []Reservation
	for _, message := range messages {
		r, err := message.reservation()
		if err != nil {
			return nil, err
		}
		stack = append(stack, r)
	}
	return stack, nil
}

// oldStack translates "role" and "reservation" to the newer form.
func (m *resourceJSON) oldStack() []reservationJSON {
	role := defaultRole
	if m.Role != nil {
		role = *m.Role
	}
	switch {
	case m.Reservation != nil:
		dynamic := *m.Reservation
		dynamic.Type, dynamic.Role = "DYNAMIC", role
		return []reservationJSON{dynamic}
	case role != defaultRole:
		return []reservationJSON{{Type: "STATIC", Role: role}}
	}
	return nil
}

func (m reservationJSON) reservation() (Reservation, error) {
	r := Reservation{Role: m.Role, Dynamic: m.Type == "DYNAMIC", Principal: m.Principal}
	if !r.Dynamic && m.Type != "STATIC" {
		return r, invalid("reservation type %s is not STATIC or DYNAMIC", excerpt(m.Type))
	}
	for _, label := range m.Labels.Labels {
		if err := r.addLabel(label.Key, label.Value); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r Reservation) message() reservationJSON {
	m := reservationJSON{Type: "STATIC", Role: r.Role, Principal: r.Principal}
	if r.Dynamic {
		m.Type = "DYNAMIC"
	}
	for _, key := range r.labelKeys() {
		m.Labels.Labels = append(m.Labels.Labels, labelJSON{key, r.Labels[key]})
	}
	return m
}

// diskJSON is Mesos's Resource.DiskInfo message.
type diskJSON struct {
	Persistence *persistenceJSON `json:"persistence,omitempty"`
	Volume      *volumeJSON      `json:"volume,omitempty"`
	Source      *sourceJSON      `json:"source,omitempty"`
}

type persistenceJSON struct {
	ID        string `json:"id"`
	Principal string `json:"principal,omitempty"`
}

type volumeJSON struct {
	Mode          string `json:"mode"`
	ContainerPath string `json:"container_path"`
}

type sourceJSON struct {
	Type  string    `json:"type"`
	Path  *rootJSON `json:"path,omitempty"`
	Mount *rootJSON `json:"mount,omitempty"`
}

type rootJSON struct {
	Root string `json:"root"`
}

func (m diskJSON) source() (*Source, error) {
	switch s := m.Source; {
	case s == nil:
		return nil, nil
	case s.Type == "PATH" && s.Path != nil && s.Mount == nil:
		return &Source{Root: s.Path.Root}, nil
	case s.Type == "MOUNT" && s.Mount != nil && s.Path == nil:
		return &Source{Root: s.Mount.Root, Mount: true}, nil
	}
	return nil, invalid("want a disk source of type PATH with a path, or MOUNT with a mount")
}

func (m diskJSON) volume() (*Volume, error) {
	if m.Persistence == nil {
		if m.Volume != nil {
			return nil, invalid("a volume needs a persistence ID")
		}
		return nil, nil
	}
	v := &Volume{ID: m.Persistence.ID, Principal: m.Persistence.Principal}
	if m.Volume != nil {
		v.ContainerPath, v.ReadOnly = m.Volume.ContainerPath, m.Volume.Mode == "RO"
		if !v.ReadOnly && m.Volume.Mode != "RW" {
			return nil, invalid("volume mode %s is not RW or RO", excerpt(m.Volume.Mode))
		}
	}
	return v, nil
}

func (t *traits) diskMessage() diskJSON {
	var m diskJSON
	if t.mount() {
		m.Source = &sourceJSON{Type: "MOUNT", Mount: &rootJSON{t.source.Root}}
	} else if t.source != nil {
		m.Source = &sourceJSON{Type: "PATH", Path: &rootJSON{t.source.Root}}
	}
	if v := t.volume; v != nil {
		m.Persistence = &persistenceJSON{v.ID, v.Principal}
		switch {
		case v.ReadOnly:
			m.Volume = &volumeJSON{"RO", v.ContainerPath}
		case v.ContainerPath != "":
			m.Volume = &volumeJSON{"RW", v.ContainerPath}
		}
	}
	return m
}
