package repomap

import (
	"encoding/binary"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/huginn-bot/huginn/internal/lang"
)

const (
	// format must change whenever the same file would give another record.
	format        = "2"
	maxCacheBytes = 512 << 20
	// An entry is in the shard that the first digit of its id names, and takes whole blocks of the disk.
	shards, blockBytes = 16, 4096
)

// cache keeps a file for each record. It takes no locks, since all who write an entry write the same, and half of one
// fails its checksum. Whatever fails here only costs parsing again, so no error is reported.
type cache struct {
	dir   string
	limit int64
	// grown is the set of the shards that were written to.
	grown sync.Map
}

func (c *cache) path(id, language string) string {
	return filepath.Join(c.dir, id[:1], id+"."+language+"."+format)
}

func (c *cache) get(id, language string) (record, bool) {
	if c.dir == "" || id == "" {
		return record{}, false
	}
	data, _ := os.ReadFile(c.path(id, language))
	return decode(data, id)
}

func (c *cache) put(id, language string, r record) {
	if c.dir == "" {
		return
	}
	path := c.path(id, language)
	shard := filepath.Dir(path)
	_, made := c.grown.Load(shard)
	if !made && os.MkdirAll(shard, 0o700) == nil {
		c.grown.Store(shard, nil)
	}
	_ = os.WriteFile(path, encode(r, id), 0o600)
}

// trim holds each shard that has grown to its share of the limit, by dropping its oldest files.
func (c *cache) trim() {
	for key := range c.grown.Range {
		shard := key.(string)
		entries, _ := os.ReadDir(shard)
		var files []fs.FileInfo
		for _, entry := range entries {
			info, err := entry.Info()
			if err == nil {
				files = append(files, info)
			}
		}
		slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
		room := c.limit / shards
		for _, info := range files {
			room -= (info.Size()/blockBytes + 1) * blockBytes
			if room < 0 {
				_ = os.Remove(filepath.Join(shard, info.Name()))
			}
		}
	}
}

// An entry is 32-bit numbers: a header, the definitions, the words and the references. The labels and a checksum
// follow.
const headerNumbers, definitionNumbers = 4, 7

var order = binary.LittleEndian

// checksum covers the id too, so that an entry under another's name is no good.
func checksum(data []byte, id string) uint32 {
	return crc32.Update(crc32.ChecksumIEEE([]byte(id)), crc32.IEEETable, data)
}

func encode(r record, id string) []byte {
	numbers := make([]uint32, 0, headerNumbers+r.size()/4)
	numbers = append(numbers, 0, uint32(len(r.definitions)), uint32(len(r.words)), uint32(len(r.references)))
	if r.generated {
		numbers[0] = 1
	}
	for _, d := range r.definitions {
		numbers = append(numbers, uint32(d.kind), d.key, d.line, d.endLine, d.labelEnd, d.wordsEnd, d.referencesEnd)
	}
	numbers = append(append(numbers, r.words...), r.references...)
	data, _ := binary.Append(
		make([]byte, 0, 4*len(numbers)+len(r.labels)+4),
		order,
		numbers,
	) // which cannot fail for numbers
	data = append(data, r.labels...)
	return order.AppendUint32(data, checksum(data, id))
}

func decode(data []byte, id string) (r record, ok bool) {
	end := len(data) - 4
	if end < 4*headerNumbers || order.Uint32(data[end:]) != checksum(data[:end], id) {
		return record{}, false
	}
	data = data[:end]
	next := func() uint32 {
		number := order.Uint32(data)
		data = data[4:]
		return number
	}
	generated, definitions, words, references := next(), int(next()), int(next()), int(next())
	if 4*(definitionNumbers*definitions+words+references) > len(data) {
		return record{}, false
	}
	r = record{generated: generated == 1, definitions: make([]definition, definitions)}
	for i := range r.definitions {
		r.definitions[i] = definition{lang.SymbolKind(next()), next(), next(), next(), next(), next(), next()}
	}
	numbers := make([]uint32, words+references)
	for i := range numbers {
		numbers[i] = order.Uint32(data[4*i:])
	}
	r.words = numbers[:words]
	r.references = numbers[words:]
	r.labels = string(data[4*len(numbers):])
	return r, true
}
