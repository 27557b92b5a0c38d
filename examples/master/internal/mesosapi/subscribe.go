package mesosapi

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"github.com/tender/tender/examples/master/internal/state"
)

// subscribe answers with a stream of events.
func (api *API) subscribe(w http.ResponseWriter, r *http.Request, call *fullCall) error {
	c, err := acceptedCodec(r)
	if err != nil {
		return err
	}
	subscription, err := api.subscriptionOf(call)
	if err != nil {
		return err
	}
	out := &recordWriter{
		response: w, codec: c, framework: subscription.Framework.ID, stream: subscription.Stream,
		greeting: subscribedEvent(subscription.Framework.ID, api.Heartbeat, r),
	}
	out.can.Store(new(capabilitiesOf(call.Subscribe.FrameworkInfo)))
	api.subscribers.Store(out.stream, out)
	defer api.subscribers.Delete(out.stream)

	err = api.Subscribe(r.Context(), subscription, out)
	if errors.Is(err, state.ErrRemoved) { // Schedulers look for this event, and then drop their ID.
		_ = out.begin(errorEvent("Framework has been removed"))
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", call.Type, err)
	}
	return nil
}

// subscriptionOf translates a SUBSCRIBE, and draws the IDs that it needs.
func (api *API) subscriptionOf(call *fullCall) (state.Subscribe, error) {
	info := call.GetSubscribe().GetFrameworkInfo()
	if info == nil {
		return state.Subscribe{}, missing("subscribe.framework_info")
	}
	if id := call.GetFrameworkID().GetValue(); id != "" && id != info.GetID().GetValue() {
		return state.Subscribe{}, errors.New("framework_id differs from subscribe.framework_info.id")
	}
	described, err := api.describe(info, call.Subscribe.SuppressedRoles, call.constraints.Subscribe)
	return state.Subscribe{Framework: described.Framework, Failover: described.Failover, Stream: state.StreamID(rand.Text())}, err
}
