using System.Buffers.Binary;
using System.Globalization;
using System.Numerics;
using System.Text;
using System.Text.Json.Nodes;
using System.Text.Unicode;
using DryadNet.Storage.Parquet;

namespace DryadNet.Storage.Delta;

/// <summary>Turns the footer of a data file that has just been written into the statistics of its add action.</summary>
internal sealed class FileStatistics
{
    private const int UsualColumns = 32;
    private const int LongestText = 64;

    // It sorts after every text that starts with what comes before it.
    private const string LastCharacter = "\U0010FFFF";

    private readonly JsonObject _least = [];
    private readonly JsonObject _greatest = [];
    private readonly JsonObject _nulls = [];
    private readonly FileFooter _footer;
    private readonly bool _hasNaN;
    private readonly bool _byId;
    private int _columnsLeft;
    private int _element;
    private int _leaf;

    private FileStatistics(DeltaTable table, FileFooter footer, bool hasNaN)
    {
        (_footer, _hasNaN, _byId) = (footer, hasNaN, table.ColumnMapping == "id");
        _columnsLeft = int.TryParse(table.Property("delta.dataSkippingNumIndexedCols"), CultureInfo.InvariantCulture, out int wanted)
            ? wanted
            : UsualColumns;

        // The columns that a table is clustered by must have statistics, wherever they stand.
        _columnsLeft = _columnsLeft < 0 || table.IsClustered ? int.MaxValue : _columnsLeft;
    }

    /// <param name="table">The file's table.</param>
    /// <param name="end">What follows the file's last row group.</param>
    /// <param name="hasNaN">Whether the file holds a NaN, which Parquet leaves out of its bounds and Spark takes for the greatest number.</param>
    public static string Of(DeltaTable table, ReadOnlySpan<byte> end, bool hasNaN)
    {
        int length = BinaryPrimitives.ReadInt32LittleEndian(end[^8..]);
        var statistics = new FileStatistics(table, new FileFooter(end[^(length + 8)..^8].ToArray(), 0), hasNaN);
        statistics.Visit(new StructType([.. table.Schema.Fields.Except(table.PartitionFields)]), []);
        return new JsonObject
        {
            ["numRecords"] = statistics._footer.Rows,
            ["minValues"] = statistics._least,
            ["maxValues"] = statistics._greatest,
            ["nullCount"] = statistics._nulls,
        }.ToJsonString();
    }

    private static void Put(JsonObject root, string[] path, JsonNode? value)
    {
        if (value is not null)
        {
            path[..^1].Aggregate(root, (parent, name) => (parent[name] ??= new JsonObject()).AsObject())[path[^1]] = value;
        }
    }

    private static JsonNode? Text(byte[] bytes, bool isGreatest)
    {
        if (!Utf8.IsValid(bytes) || Encoding.UTF8.GetString(bytes) is not { Length: > LongestText } text)
        {
            return Utf8.IsValid(bytes) ? Encoding.UTF8.GetString(bytes) : null;
        }

        int cut = char.IsLowSurrogate(text[LongestText]) ? LongestText - 1 : LongestText;
        return !isGreatest ? text[..cut]
            : text.AsSpan(cut).StartsWith(LastCharacter) ? null
            : text[..cut] + LastCharacter;
    }

    private static JsonNode? Time(BigInteger count, ColumnType type, bool isGreatest, bool isUtc)
    {
        long perMillisecond = type.Unit switch
        {
            TimeResolution.Millis => 1,
            TimeResolution.Micros => 1000,
            _ => 1_000_000,
        };
        (BigInteger milliseconds, BigInteger rest) = BigInteger.DivRem(count, perMillisecond);
        BigInteger ticks =
            DateTime.UnixEpoch.Ticks
            + ((milliseconds + (isGreatest ? Math.Max(rest.Sign, 0) : Math.Min(rest.Sign, 0))) * TimeSpan.TicksPerMillisecond);
        return ticks < 0 || ticks > DateTime.MaxValue.Ticks
            ? null
            : new DateTime((long)ticks).ToString("yyyy-MM-dd'T'HH:mm:ss.fff", CultureInfo.InvariantCulture) + (isUtc ? "Z" : "");
    }

    private static JsonNode? Number(BigInteger digits, int scale)
    {
        string size = BigInteger.Abs(digits).ToString(CultureInfo.InvariantCulture).PadLeft(scale + 1, '0');
        return JsonNode.Parse($"{(digits.Sign < 0 ? "-" : "")}{(scale == 0 ? size : size.Insert(size.Length - scale, "."))}");
    }

    private JsonNode? Bound(PrimitiveType column, ColumnType type, IEnumerable<byte[]> bounds, bool isGreatest)
    {
        if (column.Name == "string")
        {
            return Text(Pick(bounds, Comparer<byte[]>.Create((a, b) => a.AsSpan().SequenceCompareTo(b))), isGreatest);
        }

        if (type.Stored is Parquet.StoredType.Float or Parquet.StoredType.Double)
        {
            double real = Pick(
                bounds.Select(bytes =>
                    bytes.Length == sizeof(float)
                        ? BinaryPrimitives.ReadSingleLittleEndian(bytes)
                        : BinaryPrimitives.ReadDoubleLittleEndian(bytes)
                )
            );
            return double.IsFinite(real) && !(_hasNaN && isGreatest) ? real : null;
        }

        if (column.Name is "binary" or "boolean" || column.ClrType is null || type.Stored == Parquet.StoredType.Int96 || type.IsUnsigned)
        {
            return null;
        }

        BigInteger whole = Pick(
            bounds.Select(bytes => new BigInteger(
                bytes,
                isBigEndian: type.Stored is not (Parquet.StoredType.Int32 or Parquet.StoredType.Int64)
            ))
        );
        return column.Name switch
        {
            "date" => Time(whole * TimeSpan.MillisecondsPerDay, type with { Unit = TimeResolution.Millis }, isGreatest, isUtc: false)
                ?.GetValue<string>()[..10],
            PrimitiveType.Timestamp or PrimitiveType.TimestampNtz => Time(whole, type, isGreatest, column.Name == PrimitiveType.Timestamp),
            _ => Number(whole, type.Annotation == Annotation.Decimal ? type.Scale : 0),
        };

        T Pick<T>(IEnumerable<T> values, IComparer<T>? order = null) => (isGreatest ? values.Max(order) : values.Min(order))!;
    }

    /// <summary>Goes through the next element of the file's schema and all below it, which hold a value of this type or none of the table's.</summary>
    private void Visit(DeltaType? type, string[] path)
    {
        SchemaElement element = _footer.Schema[_element++];
        for (int child = 0; !element.IsLeaf && child < element.Children; child++)
        {
            SchemaElement next = _footer.Schema[_element];
            DeltaField? field = (type as StructType)?.Fields.FirstOrDefault(each =>
                _byId ? each.Id == next.FieldId : each.PhysicalName == next.Name
            );
            Visit(field is { WasWidened: false } ? field.Type : null, [.. path, field?.PhysicalName ?? ""]);
        }

        int leaf = element.IsLeaf ? _leaf++ : -1;
        if (leaf < 0 || type is not PrimitiveType column || _columnsLeft-- <= 0)
        {
            return;
        }

        ColumnChunk[] chunks = [.. _footer.RowGroups.Where(group => group.Rows > 0).Select(group => group.Column(leaf))];
        Put(_nulls, path, chunks.Aggregate((long?)0, (sum, chunk) => sum + chunk.NullCount));
        chunks = Array.FindAll(chunks, chunk => chunk.NullCount != chunk.Values);
        if (chunks.Length > 0 && chunks.All(chunk => chunk.Bounds is not null))
        {
            Put(_least, path, Bound(column, element.Type, chunks.Select(chunk => chunk.Bounds!.Value.Min.ToArray()), isGreatest: false));
            Put(_greatest, path, Bound(column, element.Type, chunks.Select(chunk => chunk.Bounds!.Value.Max.ToArray()), isGreatest: true));
        }
    }
}
