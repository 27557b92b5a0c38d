package operator

import (
	"encoding/json"
	"fmt"
	"iter"

	"github.com/tender/tender/resources"
)

// amounts are exact decimals by resource name.
type amounts map[string]json.Number

func amountsOf(all iter.Seq2[string, resources.Amount]) amounts {
	result := amounts{}
	for name, amount := range all {
		result[name] = json.Number(amount.String())
	}
	return result
}

// parseAmounts reads them into the table that build makes.
func parseAmounts[T any](a amounts, build func(map[string]resources.Amount) (T, error)) (table T, err error) {
	parsed := map[string]resources.Amount{}
	for name, number := range a {
		if parsed[name], err = resources.ParseAmount(number.String()); err != nil {
			return table, fmt.Errorf("%.64q: %w", name, err)
		}
	}
	return build(parsed)
}
