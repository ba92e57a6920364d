package wire

// MaxFileSize is the size limit of one file, in bytes.
const MaxFileSize int64 = 256 << 30

// A File stands for stored bytes in an input, output or event. Whoever has its ID can read them.
type File struct {
	ID   string `json:"$file"`
	Name string `json:"name"`
	// Type is a media type, such as "text/csv".
	Type string `json:"type"`
	Size int64  `json:"size"`
	// SHA256 is the checksum of the bytes, in hexadecimal.
	SHA256 string `json:"sha256"`
}
