package placement_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator/placement"
	"github.com/tender/tender/resources"
)

// refused reports whether there is an error, which must wrap a sentinel.
func refused(t *testing.T, err error) bool {
	require.True(t, err == nil || errors.Is(err, resources.ErrInvalid) || errors.Is(err, resources.ErrLimit), err)
	return err != nil
}

func FuzzAttributes(f *testing.F) {
	f.Add("rack:a 1;level:-1.50e3\nkeys:[1-2, 4-5];\"a:b\":\"2\"")
	f.Add(`[{"name":"a","type":"SCALAR","scalar":{"value":2}},{"name":"b","type":"RANGES","ranges":{"range":[{"begin":1,"end":2}]}}]`)
	f.Fuzz(func(t *testing.T, text string) {
		var fromJSON placement.Attributes
		refused(t, fromJSON.UnmarshalJSON([]byte(text)))
		fromText, err := placement.ParseAttributes(text)
		refused(t, err)
		for _, a := range []placement.Attributes{fromText, fromJSON} {
			requireJSONRoundTrip(t, a)
			if printed := a.String(); len(printed) <= 1<<20 {
				require.Equal(t, a, attributes(printed))
			}
		}
	})
}

func FuzzParseTaint(f *testing.F) {
	f.Add("broken=yes:NoExecute")
	f.Add("a=:PreferNoSchedule")
	f.Fuzz(func(t *testing.T, text string) {
		taint, err := placement.ParseTaint(text)
		if refused(t, err) {
			return
		}
		again, err := placement.ParseTaint(taint.String())
		require.NoError(t, err)
		require.Equal(t, taint, again)
		requireJSONRoundTrip(t, taint)
	})
}
