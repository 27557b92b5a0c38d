package tender_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A block of Go in the manual is either an excerpt of a file in the project, or
// compiles among the imports and declarations of this file.
const snippetScope = "testdata/snippet_scope.go"

func TestGoInTheManualCompiles(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	sources, compiler := projectSources(t), newSnippetCompiler(t)
	block := regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```$")
	var blocks int
	for _, page := range pages {
		text := read(t, page)
		for _, at := range block.FindAllStringSubmatchIndex(text, -1) {
			blocks++
			snippet, line := text[at[2]:at[3]], strings.Count(text[:at[2]], "\n")+1
			if !strings.Contains(sources, squeezed(snippet)) {
				assert.NoError(t, compiler.check(page, line, snippet), "mend the page, or declare what it takes for granted in "+snippetScope)
			}
		}
	}
	assert.NotZero(t, blocks)
}

func TestSnippetThatWouldNotCompileIsCaught(t *testing.T) {
	compiler := newSnippetCompiler(t)
	for snippet, want := range map[string]string{
		"\nerr := a.Relase(`t`)":               "page.md:11",
		"a.AddAgent(allocator.Agent{Name: 1})": "unknown field Name",
		"func f() int { return now }":          "cannot use now",
		"if {":                                 "missing condition",
	} {
		assert.ErrorContains(t, compiler.check("page.md", 10, snippet), want)
	}
}

// projectSources returns all the Go that the project compiles, squeezed.
func projectSources(t *testing.T) string {
	var all strings.Builder
	require.NoError(t, filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git"):
			return fs.SkipDir
		case filepath.Ext(path) == ".go":
			all.WriteString(squeezed(read(t, path)))
		}
		return nil
	}))
	return all.String()
}

// squeezed drops the indentation and alignment in which an excerpt may differ.
func squeezed(code string) string { return " " + strings.Join(strings.Fields(code), " ") + " " }

type snippetCompiler struct {
	scope    string
	files    *token.FileSet
	importer types.Importer
}

func newSnippetCompiler(t *testing.T) snippetCompiler {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-export", "-f", "{{.ImportPath}}={{.Export}}", snippetScope)
	list.Stderr = t.Output()
	output, err := list.Output()
	require.NoError(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(output)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), "=")
		exports[path] = file
	}
	files := token.NewFileSet()
	open := func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) }
	return snippetCompiler{read(t, snippetScope), files, importer.ForCompiler(files, "gc", open)}
}

// check type-checks a snippet as declarations or, failing that, as statements.
// It may leave its variables unused.
func (c snippetCompiler) check(page string, line int, snippet string) error {
	placed := fmt.Sprintf("\n//line %s:%d\n%s\n", page, line, snippet)
	file, err := parser.ParseFile(c.files, "scope.go", c.scope+placed, 0)
	if err != nil {
		file, err = parser.ParseFile(c.files, "scope.go", c.scope+"func _() error {"+placed+"return nil }", 0)
	}
	if err != nil {
		return err
	}
	var faults []error
	config := types.Config{Importer: c.importer, Error: func(err error) {
		if !strings.Contains(err.Error(), "declared and not used") {
			faults = append(faults, err)
		}
	}}
	_, _ = config.Check("snippet", c.files, []*ast.File{file}, nil) // Its error is among the faults.
	return errors.Join(faults...)
}
