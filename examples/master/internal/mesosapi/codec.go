package mesosapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"github.com/gogo/protobuf/proto"
	"github.com/mesos/mesos-go/api/v1/lib/scheduler"
)

// maxBody bounds a call.
const maxBody = 1 << 20

// A codec is named by its media type.
type codec string

const (
	jsonCodec     codec = "application/json"
	protobufCodec codec = "application/x-protobuf"
)

func (c codec) encode(e *scheduler.Event) ([]byte, error) {
	if c == jsonCodec {
		return json.Marshal(e)
	}
	return e.Marshal()
}

// A fullCall is a call with the fields that mesos-go does not know.
type fullCall struct {
	*scheduler.Call
	constraints constrainedCall
}

func (c codec) decode(data []byte) (call *fullCall, err error) {
	// The generated decoders index out of range when a field's length overflows.
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	call = &fullCall{Call: new(scheduler.Call)}
	if c == jsonCodec {
		err = unmarshalLeniently(data, call.Call)
	} else {
		err = call.Unmarshal(data)
	}
	switch {
	case err != nil, call.Subscribe == nil && call.UpdateFramework == nil:
		return call, err
	case c == jsonCodec:
		return call, json.Unmarshal(data, &call.constraints)
	default:
		return call, proto.Unmarshal(data, &call.constraints)
	}
}

// mediaType returns the type without its parameters, or nothing if it is malformed.
func mediaType(header string) codec {
	name, _, _ := mime.ParseMediaType(header)
	return codec(name)
}

// acceptedCodec returns the first codec that the request allows for the answer.
// As in Mesos, a client that allows any gets JSON.
func acceptedCodec(r *http.Request) (codec, error) {
	accept := strings.Join(r.Header.Values("Accept"), ",")
	if accept == "" {
		return jsonCodec, nil
	}
	for option := range strings.SplitSeq(accept, ",") {
		switch mediaType(option) {
		case jsonCodec, "application/*", "*/*":
			return jsonCodec, nil
		case protobufCodec:
			return protobufCodec, nil
		}
	}
	return "", errAccept
}

func readCall(w http.ResponseWriter, r *http.Request) (*fullCall, error) {
	c := mediaType(r.Header.Get("Content-Type"))
	if c != jsonCodec && c != protobufCodec {
		return nil, errContentType
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil {
		return nil, fmt.Errorf("reading a call of at most %d bytes: %w", maxBody, err)
	}
	call, err := c.decode(body)
	if err != nil {
		return nil, fmt.Errorf("the body is not a call in %s: %w", c, err)
	}
	if _, known := scheduler.Call_Type_name[int32(call.Type)]; !known || call.Type == scheduler.Call_UNKNOWN {
		return nil, errors.New("type is missing or unknown")
	}
	return call, nil
}
