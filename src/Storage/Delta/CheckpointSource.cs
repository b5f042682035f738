using DryadNet.Storage.Parquet;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>The rows of one Parquet file of a checkpoint.</summary>
internal sealed record CheckpointSource<T>(InputFile File, ParquetView View) : ParquetSource<T>(File.Uri)
{
    protected override IReadOnlyList<InputFile> Find(ScanRequest request, VertexContext context) => [File];

    protected override ParquetView ViewOf(InputFile file) => View;
}
