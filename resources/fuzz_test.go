package resources_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/resources"
)

// refused reports whether there is an error, which must wrap a sentinel.
func refused(t *testing.T, err error) bool {
	require.True(t, err == nil || errors.Is(err, resources.ErrInvalid) || errors.Is(err, resources.ErrLimit), err)
	return err != nil
}

func FuzzParse(f *testing.F) {
	f.Add(`cpus:1.5e1; mem(*):2;ports(a):[1-2, 4-9],;"a b":{x,"y;"}`)
	f.Add(`disk(a)(a/b dynamic principal=p label:k="")<mount=/m volume=v principal=q at=d readonly shared>:1;disk<revocable>:2`)
	f.Add(`[{"name":"ports","type":"RANGES","ranges":{"range":[{"begin":1,"end":2}]},"role":"a","reservation":{"labels":{"labels":[{"key":"k"}]}}}]`)
	f.Add(`[{"name":"disk","type":"SCALAR","scalar":{"value":1},"disk":{"persistence":{"id":"v"},"source":{"type":"PATH","path":{"root":"/"}}}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := resources.Parse(text)
		if refused(t, err) {
			return
		}
		requireRoundTrips(t, r)
		taken, _, err := r.Take(r)
		require.NoError(t, err)
		require.True(t, taken.Equal(r), taken)
	})
}

func FuzzParseQuantities(f *testing.F) {
	f.Add(`cpus:0.0005;mem:1e3;"a;b":0`)
	f.Fuzz(func(t *testing.T, text string) {
		if q, err := resources.ParseQuantities(text); !refused(t, err) {
			var again resources.Quantities
			require.NoError(t, again.UnmarshalText([]byte(q.String())))
			require.Equal(t, q, again)
		}
		if l, err := resources.ParseLimits(text); !refused(t, err) {
			var again resources.Limits
			require.NoError(t, again.UnmarshalText([]byte(l.String())))
			require.Equal(t, l, again)
		}
	})
}

func FuzzRole(f *testing.F) {
	for _, seed := range []string{"*", "eng/ml", "a/../b", `a(;"/é`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		role := resources.Role(text)
		parent := role.Parent()
		require.True(t, parent.Contains(role))
		if refused(t, role.Validate()) || role == "*" {
			return
		}
		require.False(t, role.Contains(parent))
		require.True(t, parent == "" || parent.Validate() == nil)
		r, err := parse("cpus:1").Reserve(resources.Reservation{Role: role})
		require.NoError(t, err)
		requireRoundTrips(t, r)
	})
}
