using System.Buffers.Binary;
using System.Globalization;
using System.Text.Json;
using DryadNet.Storage.Parquet;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>The reader against Arrow's, cell for cell.</summary>
public sealed class ParquetOracleTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void FilesOfManyWriters_AreReadAsArrowReadsThem()
    {
        string[] files = Directory.GetFiles(Path.GetDirectoryName(TestEnvironment.Data("parquet/expected.tsv"))!, "*.parquet");
        Assert.Equal(30, files.Length);
        Assert.All(files, file => Compare(file, seed: 1));
    }

    [Fact]
    public void RandomFiles_OfEveryTypeEncodingAndCodec_AreReadAsArrowReadsThem()
    {
        HashSet<string> seen = [];
        for (int seed = 0; seed < 12; seed++)
        {
            string path = _folder[$"{seed}.parquet"];
            new RandomParquet(seed).Write(path);
            Compare(path, seed);
            seen.UnionWith(FeaturesOf(path));
        }

        IEnumerable<string> pairs =
            from type in Enum.GetValues<Parquet.StoredType>()
            from encoding in RandomParquet.EncodingsOf((ParquetSharp.PhysicalType)type)
            select $"{type} {(PageEncoding)encoding}";
        IEnumerable<string> codecs =
            from codec in Enum.GetValues<PageCodec>().Except([PageCodec.Lzo])
            from version in (PageKind[])[PageKind.Data, PageKind.DataV2]
            select $"{codec} {version}";
        Assert.Empty(pairs.Concat(codecs).Except(seen));
    }

    [Fact]
    public void LongListsOfNumbers_EndWhereTheirRowsDo()
    {
        string path = _folder["a.parquet"];
        Scans.Duck($"COPY (SELECT list_transform(range(i % 4), j -> range(i, i + i * j * 37 % 1100)) FROM range(200) t(i)) TO '{path}'");
        var table = new ArrowTable(path);
        var source = new ParquetSource<long[][]>(path);

        Assert.Equal(200, Selected.Read(source, null, (row, _, value) => Assert.True(ArrowTable.IsSame(table.Rows[(int)row][0], value))));
    }

    [Fact]
    public unsafe void PackedNumbers_OfEveryWidth_ComeBackFromAnyPosition()
    {
        var random = new Random(1);
        byte[] packed = new byte[400 + PageBuffer.Padding];
        random.NextBytes(packed);
        var bits = new System.Collections.BitArray(packed);
        int[] values = new int[70];
        for (int width = 0; width <= 32; width++)
        {
            int first = random.Next(20);
            fixed (byte* from = packed)
            fixed (int* to = values)
            {
                new BitPacking(width).Unpack(from, first, to, values.Length);
            }

            Assert.Equal(
                Enumerable
                    .Range(first, values.Length)
                    .Select(i => Enumerable.Range(0, width).Aggregate(0, (sum, bit) => sum | (bits[(i * width) + bit] ? 1 << bit : 0))),
                values
            );
        }
    }

    // No writer at hand uses this encoding, so these are the bytes of the format's own example.
    [Fact]
    public unsafe void LevelsOfOldFiles_HaveTheirHighestBitFirst()
    {
        byte* packed = stackalloc byte[] { 0b00000101, 0b00111001, 0b01110111 };
        int[] levels = new int[8];
        new BitPackedDecoder(new ByteCursor(packed, 3), 3).Read(levels);
        Assert.Equal([0, 1, 2, 3, 4, 5, 6, 7], levels);
    }

    // Equality of decimals ignores the scale, which printing shows.
    [Theory]
    [InlineData(2)]
    [InlineData(18)]
    [InlineData(27)]
    [InlineData(28)]
    public unsafe void WideDecimals_AreWhatTheirTextParsesAs(int scale)
    {
        var random = new Random(scale);
        StoredConversion<decimal> quick = Decimals.QuickConversion(
            new ColumnType
            {
                Stored = Parquet.StoredType.FixedLenByteArray,
                Length = 16,
                Scale = scale,
            }
        )!;
        byte* stored = stackalloc byte[16 + PageBuffer.Padding];
        decimal[] read = new decimal[1];
        for (int i = 0; i < 20_000; i++)
        {
            Int128 digits =
                (Int128)(random.NextInt64(long.MinValue, long.MaxValue) >> random.Next(64))
                * (Int128)Decimals.PowersOfTen[random.Next(scale == 2 ? 9 : 19)];
            BinaryPrimitives.WriteInt128BigEndian(new Span<byte>(stored, 16), digits);
            quick(stored, read);
            string padded = Int128.Abs(digits).ToString().PadLeft(scale + 1, '0');
            string text = $"{(digits < 0 ? "-" : "")}{padded[..^scale]}.{padded[^scale..]}";
            text = scale < Decimals.PaddedScale ? text : text.TrimEnd('0');
            Assert.Equal(decimal.GetBits(decimal.Parse(text, CultureInfo.InvariantCulture)), decimal.GetBits(read[0]));
            Assert.Equal(double.Parse(text, CultureInfo.InvariantCulture), Decimals.Nearest<double>(digits, scale));

            // Full-width digits, and those at or beside a tie between two doubles.
            Int128 wide =
                i % 2 == 0
                    ? new((ulong)random.NextInt64(), (ulong)random.NextInt64())
                    : ((((Int128)1 << 53) + i) * (Int128)Decimals.PowersOfTen[Math.Min(scale, 20)]) + random.Next(-1, 2);
            Assert.Equal(double.Parse($"{wide}e-{scale}", CultureInfo.InvariantCulture), Decimals.Nearest<double>(wide, scale));
        }
    }

    [Fact]
    public unsafe void Decimals_OfEveryWidth_KeepTheirSign()
    {
        byte* stored = stackalloc byte[16 + PageBuffer.Padding];
        decimal[] read = new decimal[1];
        for (int width = 1; width <= 16; width++)
        {
            StoredConversion<decimal> quick = Decimals.QuickConversion(
                new ColumnType { Stored = Parquet.StoredType.FixedLenByteArray, Length = width }
            )!;
            for (int bit = 0; bit < Math.Min((8 * width) - 1, 95); bit++)
            {
                Int128 power = Int128.One << bit;
                foreach (Int128 digits in (Int128[])[power, power - 1, -power, -2 * power, 1 - power])
                {
                    BinaryPrimitives.WriteInt128BigEndian(new Span<byte>(stored, 16), digits);
                    quick(stored + 16 - width, read);
                    Assert.Equal((decimal)digits, read[0]);
                }
            }
        }
    }

    /// <summary>Reads all rows, and then random shares of each batch, with some batches left out.</summary>
    private static void Compare(string path, int seed)
    {
        var table = new ArrowTable(path);
        DataSource source = table.Source(path);
        long cells = 0;
        Assert.Equal(table.Rows.Count, Selected.Read(source, null, Check));
        Assert.Equal(table.Rows.Sum(row => row.Length), cells);

        var random = new Random(seed);
        for (int pass = 0; pass < 3; pass++)
        {
            Selected.Read(
                source,
                (rows, _, column) =>
                {
                    double share = column == 0 || random.Next(20) == 0 ? random.GetItems([0, 0, 0.01, 0.2, 0.9, 1], 1)[0] : 1;
                    rows.Keep(_ => random.NextDouble() < share);
                },
                Check
            );
        }

        void Check(long row, int column, object? value)
        {
            cells++;
            if (!ArrowTable.IsSame(table.Rows[(int)row][column], value))
            {
                Assert.Fail(
                    $"{path}, row {row}, column {column}: Arrow has {Show(table.Rows[(int)row][column])}, and we have {Show(value)}."
                );
            }
        }

        static string Show(object? value) => value is Array ? JsonSerializer.Serialize(value) : $"{value ?? "null"}";
    }

    private static IEnumerable<string> FeaturesOf(string path)
    {
        using var file = new ParquetFile(FileListing.List(path)[0]);
        RowGroupFooter group = file.Footer.RowGroups[0];
        foreach (LeafNode leaf in file.Root.Leaves)
        {
            using var pages = new PageReader(file, group, leaf);
            Assert.True(pages.Next());
            yield return $"{leaf.Type.Stored} {pages.Header.Encoding}";
            yield return $"{group.Column(leaf.Column).Codec} {pages.Header.Kind}";
        }
    }
}
