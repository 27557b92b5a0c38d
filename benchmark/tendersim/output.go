package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/tender/tender/benchmark/internal/report"
)

// An output is a file to write after the runs.
type output struct {
	path  string
	write func(io.Writer, []*report.Summary) error
}

// checkOutputs refuses, before a long run, files that cannot or must not be written.
func checkOutputs(outputs []output, inputs []string) error {
	named := map[string]bool{}
	for _, out := range outputs {
		path, err := filepath.Abs(out.path)
		if named[path] {
			err = errors.New("two flags name it")
		}
		if err := cmp.Or(err, out.check(inputs)); err != nil {
			return fmt.Errorf("cannot write %s: %w", out.path, err)
		}
		named[path] = true
	}
	return nil
}

func (o output) check(inputs []string) error {
	existing, err := os.Stat(o.path)
	if err != nil {
		_, err = os.Stat(filepath.Dir(o.path))
		return err
	}
	if existing.IsDir() {
		return errors.New("it is a folder")
	}
	for _, name := range inputs {
		if source, err := os.Stat(name); err == nil && os.SameFile(source, existing) {
			return errors.New("it is input to this run")
		}
	}
	return nil
}

func (o output) save(summaries []*report.Summary) error {
	file, err := os.Create(o.path)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 1<<16)
	return cmp.Or(o.write(buffered, summaries), buffered.Flush(), file.Close())
}
