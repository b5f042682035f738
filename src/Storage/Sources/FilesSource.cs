using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The files themselves, one element each.</summary>
internal sealed record FilesSource(string Uri) : FileSource(Uri)
{
    protected override string OperatorName => "ReadFiles";

    protected override bool ReadsRows => false;

    public override SourceSchema Schema() => new(SourceFields.Whole(typeof(DryadFile), "file"));

    protected override IEnumerable<FilePiece> Cut(InputFile file, long targetBytes, ScanRequest request, VertexContext context) =>
        [new Whole(file)];

    protected override PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context) => new Reader(piece.File);

    /// <summary>The user's parser is rarely quick, so even small files are spread over the slots.</summary>
    private sealed record Whole(InputFile File) : FilePiece(File, 0, File.Length)
    {
        public override long Bytes => Math.Max(base.Bytes, 128 << 10);
    }

    private sealed class Reader(InputFile file) : PieceReader
    {
        private readonly DryadFile[] _batch = [new DryadFile(file)];
        private int _reads;

        public override double Progress => _reads > 1 ? 1 : 0;

        public override int Read() => _reads++ == 0 ? 1 : 0;

        public override ReadOnlySpan<T> Column<T>(int index) => (T[])(object)_batch;

        public override long Position(int row) => 1;

        public override void Dispose() { }
    }
}
