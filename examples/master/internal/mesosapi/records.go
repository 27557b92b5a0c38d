package mesosapi

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	mesos "github.com/mesos/mesos-go/api/v1/lib"
	"github.com/mesos/mesos-go/api/v1/lib/recordio"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"

	"github.com/tender/tender/allocator"
	"github.com/tender/tender/examples/master/internal/state"
	"github.com/tender/tender/examples/master/internal/stream"
)

const (
	// maxRecord is the size at which mesos-go gives up on a record.
	maxRecord       = 4 << 20
	offersPerRecord = 500
)

var errTooLarge = fmt.Errorf("a record must be under %d bytes", maxRecord)

// recordWriter writes events as RecordIO, in the forms that a framework understands.
type recordWriter struct {
	response  http.ResponseWriter
	codec     codec
	framework allocator.FrameworkID
	stream    state.StreamID
	greeting  *scheduler.Event
	can       atomic.Pointer[capabilities]
}

func (w *recordWriter) begin(first *scheduler.Event) error {
	w.response.Header().Set("Content-Type", string(w.codec))
	w.response.Header().Set(streamIDHeader, string(w.stream))
	return w.write(first)
}

func (w *recordWriter) Subscribed() error { return w.begin(w.greeting) }

func (w *recordWriter) Heartbeat() error {
	return w.write(&scheduler.Event{Type: scheduler.Event_HEARTBEAT})
}

// Events puts offers that follow each other into one event.
func (w *recordWriter) Events(events []state.Event) error {
	var offers []mesos.Offer
	for _, event := range events {
		if offered, ok := event.(state.Offered); ok {
			offer, err := w.can.Load().offer(offered.Offer)
			if err != nil {
				return err
			}
			offers = append(offers, offer)
			continue
		}
		if err := w.writeOffers(offers); err != nil {
			return err
		}
		offers = nil
		if err := w.writeOther(event); err != nil {
			return err
		}
	}
	return w.writeOffers(offers)
}

func (w *recordWriter) writeOther(event state.Event) error {
	switch e := event.(type) {
	case state.Rescinded:
		return w.write(rescindEvent(e))
	case state.InverseOffered:
		return w.write(inverseOfferEvent(e.InverseOffer))
	case state.Operated:
		return w.write(operationEvent(e))
	case state.Status:
		return w.write(w.can.Load().updateEvent(e))
	case state.Closed:
		if e.Error != "" {
			return errors.Join(stream.ErrClosed, w.write(errorEvent(e.Error)))
		}
		return stream.ErrClosed
	}
	return nil
}

func (w *recordWriter) writeOffers(offers []mesos.Offer) error {
	for batch := range slices.Chunk(offers, offersPerRecord) {
		if err := w.writeBatch(batch); err != nil {
			return err
		}
	}
	return nil
}

// writeBatch halves what is too large for a record. Of a single offer, it leaves
// out half the resources, which return to the allocator when the offer is answered.
func (w *recordWriter) writeBatch(offers []mesos.Offer) error {
	err := w.write(&scheduler.Event{Type: scheduler.Event_OFFERS, Offers: &scheduler.Event_Offers{Offers: offers}})
	if !errors.Is(err, errTooLarge) {
		return err
	}
	if len(offers) == 1 {
		offers[0].Resources = offers[0].Resources[:len(offers[0].Resources)/2]
		return w.writeBatch(offers)
	}
	if err := w.writeBatch(offers[:len(offers)/2]); err != nil {
		return err
	}
	return w.writeBatch(offers[len(offers)/2:])
}

// write flushes, which also keeps a short stream from getting a Content-Length.
func (w *recordWriter) write(event *scheduler.Event) error {
	record, err := w.codec.encode(event)
	if err != nil {
		return err
	}
	if len(record) >= maxRecord {
		return errTooLarge
	}
	control := http.NewResponseController(w.response)
	if err := control.SetWriteDeadline(time.Now().Add(stream.WriteTimeout)); err != nil {
		return err
	}
	if err := recordio.NewWriter(w.response).WriteFrame(record); err != nil {
		return err
	}
	return control.Flush()
}
