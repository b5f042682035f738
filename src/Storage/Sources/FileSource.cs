using DryadNet.Operators;
using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>
/// A source of files in some format. It lists them, cuts large ones into pieces, packs small pieces into splits, and fails the job
/// if a file changes. A format supplies the schema and a reader for one piece.
/// </summary>
/// <param name="Uri">A file, a folder or a glob. A relative path is made absolute when the source is made.</param>
internal abstract record FileSource(string Uri) : DataSource, IFileSource
{
    private const long SmallestSplitBytes = 256 << 10;
    private const long LargestSplitBytes = 64 << 20;
    private const int SplitsForEachSlot = 4;
    private const int MostSplits = 1 << 16;

    // Opening a file costs about as much as reading this many bytes.
    private const long BytesToOpen = 4 << 10;

    public string Uri { get; } = Uris.Resolve(Uri);

    /// <summary>
    /// Whether <see cref="PieceReader.Position"/> will be asked of every row, so that <see cref="Cut"/> should prepare for it.
    /// </summary>
    public bool NumbersRows { get; init; }

    /// <summary>The size that splits aim for, given the size of the whole source.</summary>
    public static long SplitBytes(long totalBytes, VertexContext context) =>
        Math.Max(
            context.Job.Settings.PartitionBytes
                ?? Math.Clamp(
                    (totalBytes / (SplitsForEachSlot * Math.Max(context.Job.Slots, 1))) + 1,
                    SmallestSplitBytes,
                    LargestSplitBytes
                ),
            (totalBytes / MostSplits) + 1
        );

    public sealed override IReadOnlyList<Split> List(ScanRequest request, VertexContext context)
    {
        IReadOnlyList<InputFile> found = Find(request, context),
            files = Select(found, request, context);
        context.Skipped += new Jobs.SkippedData { Files = found.Count - files.Count };
        long target = SplitBytes(files.Sum(file => FilePiece.Whole(file).Bytes), context);
        FilePiece[][] pieces = CutAll(files, ref target, request, context);
        var splits = new List<Split>();
        var pack = new List<FilePiece>();
        long packed = 0;
        foreach (FilePiece[] parts in pieces)
        {
            foreach (FilePiece piece in parts)
            {
                if (!request.WholeFiles && packed + piece.Bytes > target)
                {
                    Close();
                }

                pack.Add(piece);
                packed += piece.Bytes + BytesToOpen;
            }

            if (request.WholeFiles)
            {
                Close();
            }
        }

        Close();
        return splits.Count > 0 ? splits : [new FileSplit([])];

        void Close()
        {
            if (pack.Count > 0)
            {
                splits.Add(new FileSplit([.. pack]));
                pack.Clear();
                packed = 0;
            }
        }
    }

    public sealed override SplitReader Open(Split split, ScanRequest request, VertexContext context) =>
        new FileSplitReader((FileSplit)split, piece => OpenPiece(piece, request, context));

    public object WithSource<T>() => new SourcedSource<T>(this, Schema().Shape.Parameters.Count);

    public object? WithErrors<T>() => this is IRejectingSource ? new ResultSource<T>(this, Schema().Shape.Parameters.Count) : null;

    /// <summary>The name of the operator and what it reads, as in ReadLines(/data/*.txt).</summary>
    public sealed override string ToString() => $"{OperatorName}({Uri})";

    protected abstract string OperatorName { get; }

    /// <summary>False if the elements are the files themselves.</summary>
    protected virtual bool ReadsRows => true;

    /// <summary>The files, in the source's order.</summary>
    protected virtual IReadOnlyList<InputFile> Find(ScanRequest request, VertexContext context) => FileListing.List(Uri, ReadsRows);

    /// <summary>
    /// Sees all the files first: the place to drop those whose folders fail the request's conditions, or to compare their columns.
    /// </summary>
    protected virtual IReadOnlyList<InputFile> Select(IReadOnlyList<InputFile> files, ScanRequest request, VertexContext context) => files;

    /// <summary>A file's pieces, in order: by default, equal ranges of bytes. A target of long.MaxValue asks for the file whole.</summary>
    protected virtual IEnumerable<FilePiece> Cut(InputFile file, long targetBytes, ScanRequest request, VertexContext context) =>
        FilePiece.Cut(file, targetBytes);

    /// <summary>The reader adds to the context's counts of bytes and skipped rows.</summary>
    protected abstract PieceReader OpenPiece(FilePiece piece, ScanRequest request, VertexContext context);

    /// <summary>The pieces of each file. A format of which the request reads only a part may lower the size that splits aim for.</summary>
    protected virtual FilePiece[][] CutAll(IReadOnlyList<InputFile> files, ref long targetBytes, ScanRequest request, VertexContext context)
    {
        var pieces = new FilePiece[files.Count][];
        for (int i = 0; i < pieces.Length; i++)
        {
            context.Cancellation.ThrowIfCancellationRequested();
            pieces[i] = [.. Cut(files[i], request.WholeFiles || files[i].IsCompressed ? long.MaxValue : targetBytes, request, context)];
        }

        return pieces;
    }
}
