using System.Reflection;
using System.Reflection.Emit;
using Apache.Arrow;
using Apache.Arrow.Arrays;
using Apache.Arrow.Ipc;
using Apache.Arrow.Types;
using DryadNet.Storage.Parquet;
using ParquetSharp.Arrow;
using ArrowSchema = Apache.Arrow.Schema;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>A Parquet file as Arrow's reader sees it, and a source with a member for each of its columns.</summary>
internal sealed class ArrowTable
{
    private static readonly ModuleBuilder Module = AssemblyBuilder
        .DefineDynamicAssembly(new AssemblyName("ArrowRows"), AssemblyBuilderAccess.Run)
        .DefineDynamicModule("ArrowRows");
    private static readonly Dictionary<string, Type> Records = [];

    private readonly Type _row;

    public ArrowTable(string path)
    {
        using var file = new FileReader(path);
        ArrowSchema schema = file.Schema;
        _row = RecordOf([.. schema.FieldsList.Select(field => (field.Name, field.DataType))]);
        using IArrowArrayStream batches = file.GetRecordBatchReader();
        while (batches.ReadNextRecordBatchAsync().AsTask().Result is { } batch)
        {
            using (batch)
            {
                IArrowArray[] columns = [.. batch.Arrays];
                Rows.AddRange(
                    Enumerable.Range(0, batch.Length).Select(row => System.Array.ConvertAll(columns, column => Cell(column, row)))
                );
            }
        }
    }

    /// <summary>The cells, with lists, maps and structs as arrays of objects.</summary>
    public List<object?[]> Rows { get; } = [];

    public DataSource Source(string path) => (DataSource)Activator.CreateInstance(typeof(ParquetSource<>).MakeGenericType(_row), path)!;

    /// <summary>Whether a member's value is one of Arrow's cells. Floats must have the same bits.</summary>
    public static bool IsSame(object? cell, object? value) =>
        (cell, value) switch
        {
            (object?[] items, System.Array read) => items.Length == read.Length
                && items.Index().All(item => IsSame(item.Item, read.GetValue(item.Index))),
            (object?[] fields, not null) => IsSame(
                fields,
                System.Array.ConvertAll(value.GetType().GetFields(), field => field.GetValue(value))
            ),
            (byte[] bytes, byte[] read) => bytes.AsSpan().SequenceEqual(read),
            (double number, double read) => BitConverter.DoubleToInt64Bits(number) == BitConverter.DoubleToInt64Bits(read),
            (float number, float read) => BitConverter.SingleToInt32Bits(number) == BitConverter.SingleToInt32Bits(read),
            (DateTime time, DateTime read) => (time, time.Kind) == (read, read.Kind),
            _ => Equals(cell, value),
        };

    private static Type RecordOf((string Name, IArrowType Type)[] fields)
    {
        (string Name, Type Type)[] members = [.. fields.Select(field => (field.Name, TypeOf(field.Type)))];
        lock (Records)
        {
            string key = string.Join(",", members);
            if (!Records.TryGetValue(key, out Type? record))
            {
                TypeBuilder builder = Module.DefineType($"Row{Records.Count}", TypeAttributes.Public);
                System.Array.ForEach(members, member => builder.DefineField(member.Name, member.Type, FieldAttributes.Public));
                Records[key] = record = builder.CreateType();
            }

            return record;
        }
    }

    private static Type TypeOf(IArrowType type) =>
        type switch
        {
            BooleanType => typeof(bool?),
            Int32Type => typeof(int?),
            UInt64Type => typeof(ulong?),
            IntegerType => typeof(long?),
            HalfFloatType => typeof(Half?),
            FloatType => typeof(float?),
            DoubleType => typeof(double?),
            Decimal128Type => typeof(decimal?),
            Date32Type => typeof(DateOnly?),
            TimeType => typeof(TimeOnly?),
            TimestampType => typeof(DateTime?),
            StringType => typeof(string),
            BinaryType or FixedSizeBinaryType => typeof(byte[]),
            MapType map => RecordOf([("Key", map.KeyField.DataType), ("Value", map.ValueField.DataType)]).MakeArrayType(),
            ListType list => TypeOf(list.ValueDataType).MakeArrayType(),
            StructType record => RecordOf([.. record.Fields.Select(field => (field.Name, field.DataType))]),
            _ => throw new NotSupportedException(type.Name),
        };

    private static object? Cell(IArrowArray column, int row) =>
        column switch
        {
            _ when column.IsNull(row) => null,
            BooleanArray values => values.GetValue(row),
            Int8Array values => (long?)values.GetValue(row),
            Int16Array values => (long?)values.GetValue(row),
            Int32Array values => values.GetValue(row),
            Int64Array values => values.GetValue(row),
            UInt32Array values => (long?)values.GetValue(row),
            UInt64Array values => values.GetValue(row),
            HalfFloatArray values => values.GetValue(row),
            FloatArray values => values.GetValue(row),
            DoubleArray values => values.GetValue(row),
            Decimal128Array values => values.GetValue(row),
            Date32Array values => values.GetDateOnly(row),
            Time32Array values => values.GetTime(row),
            Time64Array values => new TimeOnly(Ticks(values.Values[row], ((TimeType)values.Data.DataType).Unit)),
            TimestampArray { Data.DataType: TimestampType type } values => new DateTime(
                DateTime.UnixEpoch.Ticks + Ticks(values.Values[row], type.Unit),
                string.IsNullOrEmpty(type.Timezone) ? DateTimeKind.Unspecified : DateTimeKind.Utc
            ),
            StringArray values => values.GetString(row),
            BinaryArray values => values.GetBytes(row).ToArray(),
            FixedSizeBinaryArray values => values.GetBytes(row).ToArray(),
            ListArray list => Enumerable
                .Range(list.ValueOffsets[row], list.GetValueLength(row))
                .Select(item => Cell(list.Values, item))
                .ToArray(),
            StructArray record => record.Fields.Select(field => Cell(field, row)).ToArray(),
            _ => throw new NotSupportedException(column.GetType().Name),
        };

    private static long Ticks(long time, TimeUnit unit) =>
        unit switch
        {
            TimeUnit.Millisecond => time * TimeSpan.TicksPerMillisecond,
            TimeUnit.Microsecond => time * TimeSpan.TicksPerMicrosecond,
            _ => (long)Math.Floor(time / 100m),
        };
}
