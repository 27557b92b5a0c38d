package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"
)

// An envelope is the magic line, the version, the length of the body, a checksum
// of those three, the body, and a checksum of that. Numbers are big-endian.
const (
	magic      = "tender snapshot\n"
	headerSize = len(magic) + 4 + 8 + crc32.Size
)

// A Flaw is what is wrong with an envelope, as against the stream that it came from.
type Flaw string

func (f Flaw) Error() string { return string(f) }

// Seal writes a body in an envelope.
func Seal(w io.Writer, version uint32, body []byte) error {
	header := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32([]byte(magic), version), uint64(len(body)))
	for _, part := range [][]byte{header, checksum(header), body, checksum(body)} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func checksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))
}

// Open reads one envelope, and no further, and returns its body and version. It refuses a
// version above newest.
func Open(r io.Reader, newest uint32) (body []byte, version uint32, err error) {
	header, err := read(r, int64(headerSize))
	if known := min(len(header), len(magic)); string(header[:known]) != magic[:known] {
		return nil, 0, Flaw("it does not begin as a snapshot does")
	}
	if err != nil {
		return nil, 0, err
	}
	fields, ok := verify(header)
	version, length := binary.BigEndian.Uint32(fields[len(magic):]), binary.BigEndian.Uint64(fields[len(magic)+4:])
	switch {
	case !ok || version == 0 || length > math.MaxInt64-crc32.Size:
		return nil, 0, Flaw("its header is damaged")
	case version > newest:
		return nil, 0, Flaw(fmt.Sprintf("it is of version %d, newer than the %d that this release reads", version, newest))
	}
	if body, err = read(r, int64(length)+crc32.Size); err != nil {
		return nil, 0, err
	}
	if body, ok = verify(body); !ok {
		return nil, 0, Flaw("it is damaged: its checksum does not match")
	}
	return body, version, nil
}

// read takes memory as the bytes arrive, not as the header promises them.
func read(r io.Reader, n int64) ([]byte, error) {
	var buffer bytes.Buffer
	got, err := io.CopyN(&buffer, r, n)
	if errors.Is(err, io.EOF) {
		err = Flaw(fmt.Sprintf("it is truncated: %d more bytes were expected", n-got))
	}
	return buffer.Bytes(), err
}

func verify(sealed []byte) (data []byte, ok bool) {
	end := len(sealed) - crc32.Size
	return sealed[:end], slices.Equal(checksum(sealed[:end]), sealed[end:])
}
