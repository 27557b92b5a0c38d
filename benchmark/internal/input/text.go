// Package input is how the simulator reads what users give it: text of bounded
// size, JSON that is held to its struct, and times.
package input

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// ErrLimit means that input is past a stated limit.
var ErrLimit = errors.New("past a limit")

// Bounds limit a text. They apply after decompression.
type Bounds struct{ Bytes, Lines, LineBytes int }

// ReadFile passes a file to read, decompressed if its name ends in ".gz". Any
// error names the file.
func ReadFile[T any](path string, read func(io.Reader) (T, error)) (value T, err error) {
	file, err := os.Open(path)
	if err != nil {
		return value, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return value, fmt.Errorf("%s: not a gzip file: %w", path, err)
		}
	}
	if value, err = read(r); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// Text returns r without its byte-order mark, and with LF for CRLF and CR. Reading
// fails as soon as the text passes a bound, or holds a zero byte.
func Text(r io.Reader, bounds Bounds) io.Reader {
	const mark = "\ufeff"
	buffered := bufio.NewReader(&guard{r: r, bounds: bounds})
	if start, _ := buffered.Peek(len(mark)); string(start) == mark { // the guard repeats any error
		_, _ = buffered.Discard(len(mark))
	}
	return buffered
}

// EachLine calls visit with every line of a text that is not blank. It adds the
// line's number to an error from visit.
func EachLine(r io.Reader, bounds Bounds, visit func(number int, line []byte) error) error {
	return EachRawLine(r, bounds, func(number int, line []byte) error { return AtLine(number, visit(number, line)) })
}

// AtLine adds a line's number to an error, unless that is nil.
func AtLine(number int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", number, err)
}

// EachRawLine is [EachLine], but returns an error from visit as it is.
func EachRawLine(r io.Reader, bounds Bounds, visit func(number int, line []byte) error) error {
	lines := bufio.NewReader(Text(r, bounds))
	for number := 1; ; number++ {
		line, readErr := lines.ReadBytes('\n')
		if readErr != nil && readErr != io.EOF {
			return readErr
		}
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := visit(number, line); err != nil {
				return err
			}
		}
		if readErr == io.EOF {
			return nil
		}
	}
}

type guard struct {
	r       io.Reader
	bounds  Bounds
	seen    Bounds
	afterCR bool
	err     error
}

func (g *guard) Read(p []byte) (int, error) {
	if g.err != nil {
		return 0, g.err
	}
	n, err := g.r.Read(p)
	n = g.unifyLineEnds(p[:n])
	for line := range bytes.Lines(p[:n]) {
		if fault := g.count(line); fault != nil {
			g.err = fmt.Errorf("line %d: %w", g.seen.Lines+1, fault)
			return 0, g.err
		}
	}
	g.err = err
	return n, err
}

// unifyLineEnds rewrites p in place, and returns its new length.
func (g *guard) unifyLineEnds(p []byte) (n int) {
	for _, c := range p {
		repeat := g.afterCR && c == '\n'
		if g.afterCR = c == '\r'; g.afterCR {
			c = '\n'
		}
		if !repeat {
			p[n] = c
			n++
		}
	}
	return n
}

// count takes in a line, or a part of one.
func (g *guard) count(line []byte) error {
	g.seen.Bytes += len(line)
	g.seen.LineBytes += len(line)
	switch {
	case bytes.IndexByte(line, 0) >= 0:
		return errors.New("a zero byte: save the file as UTF-8 text, or end its name in .gz if it is gzipped")
	case g.seen.Bytes > g.bounds.Bytes:
		return fmt.Errorf("%w: the text has more than %d bytes", ErrLimit, g.bounds.Bytes)
	case g.seen.LineBytes > g.bounds.LineBytes:
		return fmt.Errorf("%w: the line has more than %d bytes", ErrLimit, g.bounds.LineBytes)
	case g.seen.Lines >= g.bounds.Lines:
		return fmt.Errorf("%w: the text has more than %d lines", ErrLimit, g.bounds.Lines)
	}
	if line[len(line)-1] == '\n' {
		g.seen.Lines++
		g.seen.LineBytes = 0
	}
	return nil
}
