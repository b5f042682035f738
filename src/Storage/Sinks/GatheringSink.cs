using DryadNet.Vertex;

namespace DryadNet.Storage;

/// <summary>The second stage of <see cref="GatheredFolders"/>. It takes the pieces in order, and writes a file for each run of rows.</summary>
internal sealed record GatheringSink<TRow>(FileSink Real) : DataSink
{
    public override PartWriter<T> Open<T>(int partition, VertexContext context) =>
        (PartWriter<T>)(object)new Writer(Real.OpenFolder(context), context);

    public override PreparedOutput Prepare(IReadOnlyList<StagedPart> parts, VertexContext context) => Real.Prepare(parts, context);

    public override CommitState Settle(VertexContext context) => Real.Settle(context);

    public override void Cleanup(VertexContext context) => Real.Cleanup(context);

    public override string ToString() => Real.ToString();

    private sealed class Writer(PartsOutput output, VertexContext context) : PartWriter<FolderPiece<TRow>>
    {
        private readonly List<WrittenFile> _files = [];
        private EncodedFile<TRow>? _open;
        private string? _folder;

        public override void Write(ReadOnlySpan<FolderPiece<TRow>> elements)
        {
            foreach (FolderPiece<TRow> piece in elements)
            {
                context.Cancellation.ThrowIfCancellationRequested();
                if (piece.Staged is not null || piece.Folder != _folder)
                {
                    Close();
                }

                if (piece.Staged is { } staged)
                {
                    _files.AddRange(staged.BasedOn == output.BasedOn ? staged.Files : throw output.LostRace());
                }
                else
                {
                    // Named for its first piece, the file sorts into its place among those of the first stage.
                    (_open ??= output.Create<TRow>(piece.Folder, piece.Partition, piece.Sequence, context)).Write(piece.Rows);
                    _folder = piece.Folder;
                }
            }
        }

        public override StagedPart Finish()
        {
            Close();
            return new StagedFiles([.. _files], output.BasedOn);
        }

        public override void Dispose() => _open?.Dispose();

        private void Close()
        {
            _files.AddRange(_open?.Finish().Files ?? []);
            Dispose();
            _open = null;
        }
    }
}
