using System.Reflection;
using System.Reflection.Emit;
using System.Text.Json;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>The files of apache/parquet-testing, which come from many writers.</summary>
public sealed class ParquetCorpusTests
{
    [Fact]
    public void EveryFile_HasItsRowsAndItsSum()
    {
        List<Expected> files = StorageJob.ReadAll<Expected>(new CsvSource<Expected>(Data("expected.tsv"), new()));
        Assert.Equal(30, files.Count);
        foreach (Expected file in files)
        {
            string[] names = ColumnsOf(file.File);
            using var job = new StorageJob(partitionBytes: 1);
            var source = (DataSource)
                Activator.CreateInstance(typeof(ParquetSource<>).MakeGenericType(TypeWith(names[0], typeof(string))), Data(file.File));
            long rows = 0;
            foreach (Split split in source.List(new([], []), job.Attempt()))
            {
                using SplitReader reader = source.Open(split, new([], []), job.Attempt());
                for (int read; (read = reader.Read()) > 0; rows += read) { }
            }

            Assert.Equal((file.File, file.Rows, file.Columns), (file.File, rows, names.Length));
            if (file.FirstIntegerColumn is { } column)
            {
                List<long> values = [.. Column<long?>(file.File, column).OfType<long>()];
                Assert.Equal(
                    (file.File, file.ItsNonNullCount, file.ItsSum),
                    (file.File, values.Count, values.Sum(value => (decimal)value))
                );
            }
        }
    }

    [Theory]
    [InlineData("delta_binary_packed")]
    [InlineData("delta_encoding_required_column")]
    public void EveryValue_IsThePublishedOne(string name)
    {
        List<string[]> published = StorageJob.ReadAll<string[]>(new CsvSource<string[]>(Data(name + "_expect.csv"), new()));
        foreach ((int index, string column) in ColumnsOf(name + ".parquet").Index())
        {
            IEnumerable<string> values = published.All(row => long.TryParse(row[index], out _))
                ? Column<long>(name + ".parquet", column).Select(value => value.ToString())
                : Column<string>(name + ".parquet", column);
            Assert.Equal(published.Select(row => row[index]), values);
        }
    }

    [Theory]
    [InlineData("byte_array_decimal.parquet")]
    [InlineData("fixed_length_decimal.parquet")]
    [InlineData("int32_decimal.parquet")]
    public void Decimals_KeepTheirScale(string file) =>
        Assert.Equal(
            Enumerable.Range(1, 24).Select(i => $"{i}.00"),
            Read<decimal>(file).Select(value => FormattableString.Invariant($"{value}"))
        );

    [Fact]
    public void Scalars_AreThoseThatDuckDbReads()
    {
        Assert.Equal(
            Scans.Duck(
                $"SELECT id, bool_col, float_col, string_col::VARCHAR, epoch_us(timestamp_col) FROM "
                    + $"'{Data("alltypes_tiny_pages.parquet")}'"
            ),
            Read<AllTypes>("alltypes_tiny_pages.parquet")
                .Select(row =>
                    FormattableString.Invariant(
                        $"{row.Id}|{row.BoolCol}|{row.FloatCol}|{row.StringCol}|{(row.TimestampCol - DateTime.UnixEpoch).Ticks / 10}"
                    )
                )
        );
        Assert.Equal([null, 1, -2, float.NaN, 0, -1, -0f, 2], Read<float?>("float16_nonzeros_and_nans.parquet"));
        Assert.Equal(Enumerable.Range(0, 12).Select(i => new[] { (byte)i }), Read<byte[]>("binary.parquet"));
        foreach (
            string file in new[]
            {
                "delta_length_byte_array.parquet",
                "lz4_raw_compressed_larger.parquet",
                "data_index_bloom_encoding_stats.parquet",
            }
        )
        {
            Assert.Equal(Scans.Duck($"FROM '{Data(file)}'"), Read<string>(file));
        }

        Assert.Equal(
            Scans.Duck($"FROM '{Data("rle_boolean_encoding.parquet")}'"),
            Read<bool?>("rle_boolean_encoding.parquet").Select(value => value?.ToString() ?? "NULL")
        );
        Assert.Equal(
            Scans.Duck($"FROM '{Data("byte_stream_split.zstd.parquet")}'"),
            Read<(float, double)>("byte_stream_split.zstd.parquet").Select(row => FormattableString.Invariant($"{row.Item1}|{row.Item2}"))
        );
    }

    [Fact]
    public void NestedValues_AreThoseThatDuckDbReads()
    {
        Same<Lists>("list_columns.parquet");
        Same<DeepLists>("nested_lists.snappy.parquet");
        Same<Maps>("nested_maps.snappy.parquet");
        Same<Nulls>("nulls.snappy.parquet");
        Same<User>("repeated_no_annotation.parquet");
        Same<PageV2>("datapage_v2.snappy.parquet");
        Same<Impala>("nonnullable.impala.parquet");

        static void Same<T>(string file) =>
            Assert.Equal(
                Scans
                    .Duck($"SELECT to_json(t)::VARCHAR FROM '{Data(file)}' t")
                    .Select(json => JsonSerializer.Serialize(JsonSerializer.Deserialize<T>(json, JsonSerializerOptions.Web))),
                Read<T>(file).Select(row => JsonSerializer.Serialize(row))
            );
    }

    [Fact]
    public void NaNInStatistics_DropsNoMatch()
    {
        var source = new ParquetSource<Real>(Data("nan_in_stats.parquet"));

        Assert.Equal(
            [1, double.NaN],
            Scans.Column<double>(source, "X", Scans.Where(source, "X", System.Linq.Expressions.ExpressionType.GreaterThan, 0.5))
        );
    }

    private static string Data(string file) => TestEnvironment.Data("parquet/" + file);

    private static List<T> Read<T>(string file) => StorageJob.ReadAll<T>(new ParquetSource<T>(Data(file)));

    private static string[] ColumnsOf(string file)
    {
        using var open = new ParquetFile(FileListing.List(Data(file))[0]);
        return open.Root.Names;
    }

    private static List<T> Column<T>(string file, string column)
    {
        Type element = TypeWith(column, typeof(T));
        var source = (DataSource)Activator.CreateInstance(typeof(ParquetSource<>).MakeGenericType(element), Data(file));
        return StorageJob.ReadAll<object>(source).ConvertAll(row => (T)element.GetField(column).GetValue(row));
    }

    private static Type TypeWith(string field, Type type)
    {
        TypeBuilder builder = AssemblyBuilder
            .DefineDynamicAssembly(new AssemblyName("Rows"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Rows")
            .DefineType("Row", TypeAttributes.Public);
        builder.DefineField(field, type, FieldAttributes.Public);
        return builder.CreateType();
    }

    private sealed record Expected(string File, long Rows, int Columns, string? FirstIntegerColumn, int? ItsNonNullCount, decimal? ItsSum);

    private sealed record AllTypes(long Id, bool BoolCol, float FloatCol, string StringCol, DateTime TimestampCol);

    private sealed record Real(double X);

    private sealed record Lists(List<long?> Int64_list, string[] Utf8_list);

    private sealed record DeepLists(string[][][] A, int B);

    private sealed record Maps(Dictionary<string, IReadOnlyDictionary<int, bool>> A, double C);

    private sealed record Nulls(Inner B_struct);

    private sealed record Inner(int? B_c_int);

    private sealed record User(int Id, Numbers PhoneNumbers);

    private sealed record Numbers(IReadOnlyList<Phone> Phone);

    private sealed record Phone(long Number, string Kind);

    private sealed record PageV2(string A, int B, double C, bool D, int[] E);

    private sealed record Impala(
        long Id,
        int[] Int_Array,
        int[][] Int_array_array,
        Dictionary<string, int> Int_Map,
        Dictionary<string, int>[] Int_map_array,
        Nested Nested_Struct
    );

    private sealed record Nested(int A, int[] B, Deeper C);

    private sealed record Deeper(Deepest[][] D);

    private sealed record Deepest(int E, string F);
}
