using System.Buffers.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>
/// Joins files of one schema by copying their stored values, so that small row groups become full ones. The first file gives the types,
/// so a file that is appended to keeps its own.
/// </summary>
internal sealed class ParquetMerge(ParquetOutput output, CancellationToken cancellation)
{
    private const int UuidBytes = 16;
    private const string Text = "ByteArray String";
    private const string Uuid = "FixedLenByteArray UUID";

    private readonly short[] _definitions = new short[BatchColumn.Rows];
    private readonly short[] _repetitions = new short[BatchColumn.Rows];

    public static void Join(IReadOnlyList<InputFile> parts, Stream stream, CompressionKind compression, VertexContext context)
    {
        using var first = new ParquetFile(parts[0]);
        using GroupNode schema = first.Schema.GroupNode;
        using var output = new ParquetOutput(stream, schema, first.Schema.NumColumns, compression, filesAtOnce: 1, context);
        var merge = new ParquetMerge(output, context.Cancellation);
        Column[] columns = Describe(first.Schema);
        foreach (InputFile part in parts)
        {
            using var file = new ParquetFile(part);
            Column[] added = Describe(file.Schema);
            if (added.Length != columns.Length || !columns.Zip(added).All(pair => pair.First.Takes(pair.Second)))
            {
                throw new DryadException(
                    $"Cannot append to '{first.Uri}': its columns are {List(columns)}, and the new rows have {List(added)}. "
                        + "Write the same columns, or append to a folder, whose files may differ."
                );
            }

            try
            {
                merge.Add(file);
            }
            catch (Exception e) when (ParquetFile.IsFailure(e))
            {
                throw file.Unreadable(e);
            }
            catch (FormatException e)
            {
                throw new DryadException($"Cannot append to '{first.Uri}': {e.Message}", e);
            }
        }

        output.Finish();
    }

    private static string List(Column[] columns) => ColumnNames.List([.. columns.Select(each => $"{each.Path} {each.Type}{each.Levels}")]);

    private static Column[] Describe(SchemaDescriptor schema) =>
        [
            .. Enumerable
                .Range(0, schema.NumColumns)
                .Select(schema.Column)
                .Select(column =>
                {
                    using ColumnPath path = column.Path;
                    using LogicalType logical = ParquetFile.LogicalTypeOf(column);
                    string meaning = logical switch
                    {
                        NoneLogicalType => "",
                        TimestampLogicalType time => $" Timestamp({time.TimeUnit}{(time.IsAdjustedToUtc ? ", UTC" : "")})",
                        _ => $" {logical}",
                    };
                    string levels = new string('?', column.MaxDefinitionLevel) + new string('*', column.MaxRepetitionLevel);
                    return new Column(path.ToDotString(), $"{column.PhysicalType}{meaning}", levels);
                }),
        ];

    private static int Same<T>(ParquetMerge merge, ColumnReader<T> reader, ColumnWriter<T> writer)
        where T : unmanaged => merge.Copy(reader, writer, (from, to) => from.CopyTo(to));

    private void Add(ParquetFile file)
    {
        for (int index = 0; index < file.RowGroups; index++)
        {
            using RowGroupReader source = file.Reader.RowGroup(index);
            (long rows, long bytes) = (source.MetaData.NumRows, source.MetaData.TotalByteSize);
            output.MakeRoom(rows, bytes);
            for (int column = 0; column < file.Schema.NumColumns; column++)
            {
                cancellation.ThrowIfCancellationRequested();
                using ColumnReader reader = source.Column(column);
                int values = (reader, output.Column(column)) switch
                {
                    (ColumnReader<ByteArray> texts, ColumnWriter<FixedLenByteArray> uuids) => CopyAsUuids(texts, uuids),
                    (_, var writer) => Generics.Call<int>(typeof(ParquetMerge), nameof(Same), [reader.ElementType], this, reader, writer),
                };
                if (file.KindsOf(index, column) is { } kinds)
                {
                    output.Kinds(column).Add(kinds);
                }
                else
                {
                    output.Kinds(column).Add(DateTimeKind.Unspecified, values);
                }
            }

            output.Wrote(rows, bytes);
        }
    }

    private unsafe int CopyAsUuids(ColumnReader<ByteArray> reader, ColumnWriter<FixedLenByteArray> writer)
    {
        using var arena = new TextArena();
        byte* room = arena.Allocate(BatchColumn.Rows * UuidBytes);
        return Copy(
            reader,
            writer,
            (from, to) =>
            {
                for (int i = 0; i < from.Length; i++)
                {
                    ReadOnlySpan<byte> text = LeafDecoders.Span(from[i].Pointer, from[i].Length);
                    if (!Utf8Parser.TryParse(text, out Guid id, out int length) || length < text.Length)
                    {
                        throw new FormatException($"its column '{writer.ColumnDescriptor.Name}' holds UUIDs. Make the member a Guid.");
                    }

                    to[i] = new FixedLenByteArray((nint)(room + (i * UuidBytes)));
                    id.TryWriteBytes(new Span<byte>((void*)to[i].Pointer, UuidBytes), bigEndian: true, out _);
                }
            }
        );
    }

    /// <summary>Returns how many values were not null.</summary>
    private int Copy<TFrom, TTo>(ColumnReader<TFrom> reader, ColumnWriter<TTo> writer, Conversion<TFrom, TTo> convert)
        where TFrom : unmanaged
        where TTo : unmanaged
    {
        (TFrom[] from, TTo[] to, int total) = (new TFrom[BatchColumn.Rows], new TTo[BatchColumn.Rows], 0);
        while (reader.HasNext)
        {
            long levels = reader.ReadBatch(from.Length, _definitions, _repetitions, from, out long values);
            convert(from.AsSpan(0, (int)values), to);
            writer.WriteBatch((int)levels, _definitions, _repetitions, to);
            total += (int)values;
        }

        return total;
    }

    private sealed record Column(string Path, string Type, string Levels)
    {
        /// <summary>A Guid is written as text, and also goes into a column that has the UUID type.</summary>
        public bool Takes(Column added) => this == added || (Type == Uuid && this with { Type = Text } == added);
    }
}
