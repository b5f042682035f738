using DryadNet.Storage.Mapping;
using DryadNet.Vertex;
using ParquetSharp;
using ParquetSharp.Schema;

namespace DryadNet.Storage.Parquet;

/// <summary>Joins files of one schema by copying their stored values, so that small row groups become full ones.</summary>
internal sealed class ParquetMerge(ParquetOutput output, CancellationToken cancellation)
{
    private readonly short[] _definitions = new short[BatchColumn.Rows];
    private readonly short[] _repetitions = new short[BatchColumn.Rows];
    private RowGroupWriter? _group;
    private long _rows;
    private long _bytes;

    public static void Join(IReadOnlyList<InputFile> parts, Stream stream, CompressionKind compression, CancellationToken cancellation)
    {
        using var last = new ParquetFile(parts[^1]);
        using GroupNode schema = last.Schema.GroupNode;
        using var output = new ParquetOutput(stream, schema, compression);
        var merge = new ParquetMerge(output, cancellation);
        string[] columns = Describe(last.Schema);
        foreach (InputFile part in parts)
        {
            using var file = new ParquetFile(part);
            if (!Describe(file.Schema).SequenceEqual(columns))
            {
                throw new DryadException(
                    $"Cannot append to '{part.Uri}': its columns are {ColumnNames.List(Describe(file.Schema))}, and the new rows have "
                        + $"{ColumnNames.List(columns)}. Write the same columns, or append to a folder, whose files may differ."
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
        }

        output.Finish();
    }

    private static string[] Describe(SchemaDescriptor schema) =>
        [
            .. Enumerable
                .Range(0, schema.NumColumns)
                .Select(schema.Column)
                .Select(column =>
                {
                    using ColumnPath path = column.Path;
                    using LogicalType logical = column.LogicalType;
                    string meaning = logical switch
                    {
                        NoneLogicalType => "",
                        TimestampLogicalType time => $" Timestamp({time.TimeUnit}{(time.IsAdjustedToUtc ? ", UTC" : "")})",
                        _ => $" {logical}",
                    };
                    string levels = new string('?', column.MaxDefinitionLevel) + new string('*', column.MaxRepetitionLevel);
                    return $"{path.ToDotString()} {column.PhysicalType}{meaning}{levels}";
                }),
        ];

    private void Add(ParquetFile file)
    {
        for (int index = 0; index < file.RowGroups; index++)
        {
            using RowGroupReader source = file.Reader.RowGroup(index);
            (long rows, long bytes) = (source.MetaData.NumRows, source.MetaData.TotalByteSize);
            if (_group is null || _rows + rows > ParquetOutput.RowGroupRows || _bytes + bytes > ParquetOutput.RowGroupBytes)
            {
                (_group, _rows, _bytes) = (output.Writer.AppendBufferedRowGroup(), 0, 0);
                output.Check();
            }

            (_rows, _bytes) = (_rows + rows, _bytes + bytes);
            for (int column = 0; column < file.Schema.NumColumns; column++)
            {
                cancellation.ThrowIfCancellationRequested();
                using ColumnReader reader = source.Column(column);
                Generics.Call<object>(
                    typeof(ParquetMerge),
                    nameof(Copy),
                    [reader.ElementType],
                    reader,
                    _group.Column(column),
                    _definitions,
                    _repetitions
                );
            }
        }
    }

    private static void Copy<T>(ColumnReader<T> reader, ColumnWriter<T> writer, short[] definitions, short[] repetitions)
        where T : unmanaged
    {
        var values = new T[definitions.Length];
        while (reader.HasNext)
        {
            writer.WriteBatch(
                (int)reader.ReadBatch(values.Length, definitions, repetitions, values, out _),
                definitions,
                repetitions,
                values
            );
        }
    }
}
