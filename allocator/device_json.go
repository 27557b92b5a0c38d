package allocator

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tender/tender/resources"
)

// deviceJSON has the amount in units, as the scalar beside it has, and not in
// the thousandths that a [resources.Amount] counts.
type deviceJSON struct {
	Resource, ID string
	Amount       json.Number `json:",omitempty"`
}

// MarshalJSON writes half a device as an Amount of 0.5, and leaves out zero.
func (d Device) MarshalJSON() ([]byte, error) {
	form := deviceJSON{Resource: d.Resource, ID: d.ID}
	if d.Amount != 0 {
		form.Amount = json.Number(d.Amount.String())
	}
	return json.Marshal(form)
}

// UnmarshalJSON reads what [Device.MarshalJSON] writes.
func (d *Device) UnmarshalJSON(data []byte) error {
	var form deviceJSON
	if err := json.Unmarshal(data, &form); err != nil {
		return err
	}
	amount, err := resources.ParseAmount(cmp.Or(form.Amount.String(), "0"))
	if err != nil {
		return fmt.Errorf("device %.64q: %w", form.ID, err)
	}
	*d = Device{Resource: form.Resource, ID: form.ID, Amount: amount}
	return nil
}
