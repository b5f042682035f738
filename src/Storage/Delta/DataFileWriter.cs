using DryadNet.Storage.Mapping;
using DryadNet.Storage.Parquet;
using DryadNet.Vertex;

namespace DryadNet.Storage.Delta;

/// <summary>Writes elements as one data file of a table. Its note is the file's statistics.</summary>
internal sealed class DataFileWriter<T, TRow> : FormatWriter<T>
{
    private readonly TRow[] _rows = new TRow[256];
    private readonly SeenValues _seen = new();
    private readonly Func<T, SeenValues, TRow> _convert;
    private readonly ParquetWriter<TRow> _writer;
    private readonly DeltaTable _table;

    public DataFileWriter(DeltaTable table, Func<T, SeenValues, TRow> convert, Stream stream, int filesAtOnce, VertexContext context)
    {
        (_table, _convert) = (table, convert);
        Dictionary<string, int>? ids = table.ColumnMapping == "none" ? null : StoredSchemas.Ids(table.Schema).ToDictionary();
        _writer = new ParquetWriter<TRow>(
            stream,
            RecordMap.Readable(typeof(TRow)),
            CompressionKind.None,
            filesAtOnce,
            context,
            ids is null ? null : schema => StoredSchemas.Rename(schema, (path, name) => (name, ids.GetValueOrDefault(path, -1)))
        );
    }

    public override string Note => FileStatistics.Of(_table, _writer.End, _seen.HasNaN);

    public override void Write(ReadOnlySpan<T> elements)
    {
        for (int count; !elements.IsEmpty; elements = elements[count..])
        {
            count = Math.Min(elements.Length, _rows.Length);
            for (int i = 0; i < count; i++)
            {
                _rows[i] = _convert(elements[i], _seen);
            }

            _writer.Write(_rows.AsSpan(0, count));
        }
    }

    public override void Finish() => _writer.Finish();

    public override void Dispose()
    {
        _writer.Dispose();
        base.Dispose();
    }
}
