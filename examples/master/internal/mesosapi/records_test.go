package mesosapi

import (
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/encoding"
	"github.com/mesos/mesos-go/api/v1/lib/encoding/codecs"
	"github.com/mesos/mesos-go/api/v1/lib/encoding/framing"
	"github.com/mesos/mesos-go/api/v1/lib/recordio"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/resources"
)

type recorder struct{ *httptest.ResponseRecorder }

func (recorder) SetWriteDeadline(time.Time) error { return nil }

// readOffers reads a stream as mesos-go does, with its limit on a record.
func readOffers(t *testing.T, stream io.Reader) (offers []mesos.Offer) {
	source := encoding.Source(func() framing.Reader { return recordio.NewReader(stream) })
	decoder := codecs.ByMediaType[codecs.MediaTypeProtobuf].NewDecoder(source)
	for {
		var event scheduler.Event
		err := decoder.Decode(&event)
		if errors.Is(err, io.EOF) {
			return offers
		}
		require.NoError(t, err)
		offers = append(offers, event.Offers.Offers...)
	}
}

func TestRecordsStayReadable(t *testing.T) {
	large := mesos.Resource{Name: strings.Repeat("x", 1<<20), Type: new(mesos.SCALAR)}
	var offers []mesos.Offer
	for i, size := range []int{1, 2, 3, 6, 1} {
		offer := mesos.Offer{ID: mesos.OfferID{Value: fmt.Sprint(i)}}
		for range size {
			offer.Resources = append(offer.Resources, large)
		}
		offers = append(offers, offer)
	}
	response := recorder{httptest.NewRecorder()}
	require.NoError(t, (&recordWriter{response: response, codec: protobufCodec}).writeOffers(offers))

	var sizes []int
	for _, offer := range readOffers(t, response.Body) {
		sizes = append(sizes, len(offer.Resources))
	}
	assert.Equal(t, []int{1, 2, 3, 3, 1}, sizes, "only the offer that fits no record is cut")
}

func TestRefinedReservationsNeedTheCapability(t *testing.T) {
	refined, err := resources.MustParse("cpus(eng):2").Reserve(resources.Reservation{Role: "eng/ml", Dynamic: true})
	require.NoError(t, err)
	offer := &allocator.Offer{Resources: refined}

	shown, err := capabilities{}.offer(offer)
	require.NoError(t, err)
	assert.Empty(t, shown.Resources)
	shown, err = capabilities{mesos.FrameworkInfo_Capability_RESERVATION_REFINEMENT: true}.offer(offer)
	require.NoError(t, err)
	assert.Len(t, shown.Resources[0].Reservations, 2)
}
