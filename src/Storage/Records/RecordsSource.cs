using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>Files of fixed-size binary records. The one field is the record.</summary>
internal sealed unsafe record RecordsSource<T>(string Uri) : FileSource(Uri)
    where T : unmanaged
{
    private const int SampledPlaces = 64;

    public override bool CanSample => true;

    protected override string OperatorName => "ReadRecords";

    public override SourceSchema Schema()
    {
        RecordLayout.Check(typeof(T), OperatorName);
        return new SourceSchema(SourceFields.Whole(typeof(T), "record"));
    }

    public override IReadOnlyList<Split> Sample(Split split, int rows) =>
        FileSamples.Of(
            (FileSplit)split,
            (long)rows * sizeof(T),
            Math.Clamp(rows, 1, SampledPlaces),
            sizeof(T),
            piece => !piece.File.IsCompressed
        );

    protected override IEnumerable<FilePiece> Cut(InputFile file, long targetBytes, ScanRequest request, VertexContext context) =>
        file.IsCompressed ? [FilePiece.Whole(file)]
        : file.Length % sizeof(T) != 0 ? throw Ragged(file, file.Length)
        : base.Cut(file, Math.Max(targetBytes, sizeof(T)), request, context)
            .Select(piece => new FilePiece(file, piece.Start - (piece.Start % sizeof(T)), piece.End - (piece.End % sizeof(T))))
            .Where(piece => piece.End > piece.Start || file.Length == 0);

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) => new Reader(piece, context);

    private static DryadException Ragged(InputFile file, long length) =>
        new(
            $"'{file.Uri}' holds {length} bytes, which is not a multiple of the {sizeof(T)} bytes of {typeof(T).Name}. "
                + "The file is cut short, or its records are of another type."
        );

    private sealed class Reader : PieceReader
    {
        private const int BufferBytes = 128 << 10;
        private const int BatchRows = 2048;

        private readonly FilePiece _piece;
        private readonly VertexContext _context;
        private readonly InputStream _stored;
        private readonly Stream _content;
        private readonly NativeBlock _buffer;
        private long _rowsBeforeBuffer;
        private int _buffered;
        private int _first;
        private int _rows;
        private bool _disposed;

        public Reader(FilePiece piece, VertexContext context)
        {
            (_piece, _context, _rowsBeforeBuffer) = (piece, context, piece.Start / sizeof(T));
            _stored = piece.File.OpenRaw();
            (_stored.Position, _stored.End) = (piece.Start, piece.End);
            _content = Compression.Decompress(_stored, piece.File.Uri);
            _buffer = NativeBlock.Rent(Math.Max(BufferBytes, sizeof(T)));
        }

        public override double Progress => (double)_stored.BytesRead / Math.Max(_piece.End - _piece.Start, 1);

        public override int Read()
        {
            _first += _rows;
            if (_first == _buffered)
            {
                long before = _stored.BytesRead;
                var room = new Span<byte>(_buffer.Start, (int)_buffer.Bytes / sizeof(T) * sizeof(T));
                int read = _content.ReadAtLeast(room, room.Length, throwOnEndOfStream: false);
                _context.BytesRead += _stored.BytesRead - before;
                _rowsBeforeBuffer += _buffered;
                (_first, _buffered) = (0, read / sizeof(T));
                if (read % sizeof(T) != 0)
                {
                    throw Ragged(_piece.File, (_rowsBeforeBuffer * sizeof(T)) + read);
                }
            }

            return _rows = Math.Min(_buffered - _first, BatchRows);
        }

        public override ReadOnlySpan<TField> Column<TField>(int index) =>
            MemoryMarshal.CreateReadOnlySpan(ref Unsafe.AsRef<TField>((T*)_buffer.Start + _first), _rows);

        public override long Position(int row) => _rowsBeforeBuffer + _first + row + 1;

        public override string Locate(int row) => $"{_piece.File.Uri}, record {Position(row)}";

        public override void Dispose()
        {
            if (!_disposed)
            {
                _disposed = true;
                _buffer.Free();
                _content.Dispose();
            }
        }
    }
}
