package resources

import (
	"math"
	"strconv"
	"strings"
)

// Amount is an exact scalar, counted in thousandths.
type Amount int64

// Unit is the Amount 1: one cpu, one megabyte, one port.
const Unit Amount = 1000

const (
	maxAmount Amount = math.MaxInt64
	decimals         = 3
)

// ParseAmount reads a decimal number such as "0.5" or "1e3", and rounds it to
// the nearest thousandth, halves up. It never goes through floating point.
// Negatives, NaN and infinities are [ErrInvalid]; overflow is [ErrLimit].
func ParseAmount(text string) (Amount, error) {
	unsigned, negative := strings.CutPrefix(text, "-")
	if !negative {
		unsigned = strings.TrimPrefix(text, "+")
	}
	digits, point, ok := splitDecimal(unsigned)
	switch {
	case !ok:
		return 0, invalid("amount %s is not a decimal number", excerpt(text))
	case negative:
		return 0, invalid("amount %s is negative", excerpt(text))
	}
	return roundAt(digits, point+decimals)
}

// splitDecimal returns a number's significant digits, and how many of them
// stand before its decimal point.
func splitDecimal(text string) (digits string, point int64, ok bool) {
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent := text[i+1:]
		if !allDigits(strings.TrimLeft(exponent, "+-")) {
			return "", 0, false
		}
		// An exponent past 32 bits comes back clamped, which is just as
		// huge or tiny. Any other failure comes back as zero.
		var err error
		if point, err = strconv.ParseInt(exponent, 10, 32); err != nil && point == 0 {
			return "", 0, false
		}
		text = text[:i]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	digits = strings.TrimLeft(all, "0")
	return digits, point + int64(len(digits)-len(fraction)), all != "" && allDigits(all)
}

func allDigits(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

// roundAt returns the first n digits as a number, rounded by the next digit.
func roundAt(digits string, n int64) (Amount, error) {
	if digits == "" {
		return 0, nil
	}
	digit := func(i int64) Amount {
		if i < 0 || i >= int64(len(digits)) {
			return 0
		}
		return Amount(digits[i] - '0')
	}
	var a Amount
	for i := range n {
		if a > (maxAmount-digit(i))/10 {
			return 0, errOverflow
		}
		a = a*10 + digit(i)
	}
	return a.plus(digit(n) / 5)
}

// plus adds two amounts that are not negative.
func (a Amount) plus(b Amount) (Amount, error) {
	if a > maxAmount-b {
		return 0, errOverflow
	}
	return a + b, nil
}

// String returns the amount in units, without trailing zeros: "1.25".
func (a Amount) String() string { return string(a.appendText(nil)) }

func (a Amount) appendText(b []byte) []byte {
	const unit = uint64(Unit)
	n := uint64(a)
	if a < 0 {
		b, n = append(b, '-'), -n
	}
	b = strconv.AppendUint(b, n/unit, 10)
	if n%unit != 0 {
		b = append(b, '.')
	}
	for n %= unit; n != 0; n = n * 10 % unit {
		b = append(b, '0'+byte(n*10/unit))
	}
	return b
}

// Float64 returns the amount in units, for display and statistics.
func (a Amount) Float64() float64 { return float64(a) / float64(Unit) }
