package call

import (
	"bytes"
	"encoding/json"
	"maps"
	"mime"
	"mime/multipart"
	"net/textproto"
	"slices"

	"github.com/braidflow/braid/executors"
)

const formType = "multipart/form-data"

func wantsParts(headers Headers) bool {
	media, _, _ := mime.ParseMediaType(headers.Get(HeaderType))
	return media == formType
}

// A form builds a multipart body. Its writer fills a buffer, so none of that writer's calls can fail.
type form struct {
	body   Body
	buffer bytes.Buffer
	writer *multipart.Writer
}

// encodeParts makes a part of each field, or of each element of a list. Files go last, as some services require.
// The boundary is random, so no data can hold it.
func encodeParts(fields map[string]json.RawMessage, headers Headers) Body {
	f := &form{}
	f.writer = multipart.NewWriter(&f.buffer)
	type filePart struct {
		name string
		file executors.File
	}
	var last []filePart
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range elements(fields[name]) {
			if file, ok := asFile(value); ok {
				last = append(last, filePart{name, file})
			} else {
				_ = f.writer.WriteField(name, Text(value))
			}
		}
	}
	for _, part := range last {
		f.addFile(part.name, part.file)
	}
	_ = f.writer.Close()
	f.flush()
	headers.Set(HeaderType, f.writer.FormDataContentType())
	return f.body
}

func (f *form) addFile(name string, file executors.File) {
	_, _ = f.writer.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(name, file.Name)},
		HeaderType:            {file.Type},
	})
	f.flush()
	f.body = append(f.body, piece{file: &file})
}

func (f *form) flush() {
	f.body = append(f.body, piece{data: bytes.Clone(f.buffer.Bytes())})
	f.buffer.Reset()
}
