using System.Linq.Expressions;
using DryadNet.Outputs;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;
using DryadNet.Vertex;
using ParquetSharp;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>What the reader leaves out: pages, row groups and values that no selected row needs.</summary>
public sealed class ParquetSkippingTests : IDisposable
{
    private readonly TempFolder _folder = new();

    private string Path => _folder["a.parquet"];

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData(ParquetDataPageVersion.V1)]
    [InlineData(ParquetDataPageVersion.V2)]
    public void PageIndex_SkipsPagesOfEveryColumn_AndNeverDropsAMatch(ParquetDataPageVersion version)
    {
        const int Rows = 20_000;
        WriteEvents(Rows, builder => builder.EnableWritePageIndex().DataPagesize(2000).WriteBatchSize(100).DataPageVersion(version));
        var source = new ParquetSource<Event>(Path);
        FieldComparison Id(ExpressionType comparison, long value) => Scans.Where(source, "Id", comparison, value);

        Keeps(i => i == 12_345, 400, Id(ExpressionType.Equal, 12_345));
        Keeps(i => i is < 10 or >= 19_990, 800, new AnyOf(Id(ExpressionType.LessThan, 10), Id(ExpressionType.GreaterThanOrEqual, 19_990)));
        Keeps(i => i is 700 or 9000 or 15_000, 1200, new OneOf(0, new long[] { 700, 9000, 15_000 }));
        Keeps(i => Event.At(i).Name == "name 0150", 600, Scans.Where(source, "Name", ExpressionType.Equal, "name 0150"));
        Keeps(
            i => Event.At(i).Late > 3 && i < 18_000,
            3800,
            Scans.Where(source, "Late", ExpressionType.GreaterThan, 3),
            Id(ExpressionType.LessThan, 18_000)
        );
        Keeps(i => Event.At(i).Late != 3, Rows, Scans.Where(source, "Late", ExpressionType.NotEqual, 3));
        Keeps(i => Event.At(i).Late is null, Rows, Scans.Where(source, "Late", ExpressionType.Equal, null));

        void Keeps(Func<int, bool> matches, int most, params ScanCondition[] conditions)
        {
            HashSet<int> read = [];
            Assert.InRange(
                Selected.Read(source, null, (row, column, value) => read.Add(Event.Check(row, column, value)), conditions),
                1,
                most
            );
            Assert.Empty(Enumerable.Range(0, Rows).Where(matches).Except(read));
        }
    }

    /// <summary>
    /// Polars 1.44 wrote the fixture in pages of 128 bytes. In each of these columns, the bounds of the row group leave out some values. The
    /// pages that hold a NaN are also marked as pages of nulls.
    /// </summary>
    [Theory]
    [InlineData(nameof(Level.Wide))]
    [InlineData(nameof(Level.Narrow))]
    [InlineData(nameof(Level.Change))]
    [InlineData(nameof(Level.Small))]
    [InlineData(nameof(Level.Large))]
    public void WrongBoundsFromPolars_DropNoMatch_AndPagesAreStillSkipped(string member)
    {
        var source = new ParquetSource<Level>(
            System.IO.Path.Combine(TestEnvironment.RepositoryRoot, "tests/Storage/Fixtures/parquet/polars_bounds.parquet")
        );
        Assert.Equal(Enumerable.Range(0, 200).Select(Level.At), StorageJob.ReadAll<Level>(source));

        foreach (int id in (int[])[1, 60, 101, 199])
        {
            object sought = typeof(Level).GetProperty(member)!.GetValue(Level.At(id))!;
            List<int> read = Scans.Column<int>(source, "Id", Scans.Where(source, member, ExpressionType.Equal, sought));
            Assert.Contains(id, read);
            Assert.InRange(read.Count, 1, 100);
        }
    }

    [Fact]
    public void PageIndex_KeepsTheKindOfEachTime()
    {
        Stamp[] rows =
        [
            .. Enumerable.Range(0, 70_000).Select(i => new Stamp(i, i % 3 == 0 ? null : new DateTime(i * 10L, (DateTimeKind)(i / 7 % 3)))),
        ];
        Scans.Write(new ParquetTarget(Path, new()), rows);
        var source = new ParquetSource<Stamp>(Path);

        long read = Selected.Read(
            source,
            null,
            (row, column, value) => Assert.True(column == 0 || ArrowTable.IsSame(rows[row].At, value)),
            Scans.Where(source, "Id", ExpressionType.GreaterThan, 65_000)
        );
        Assert.InRange(read, 4999, 30_000);
    }

    [Theory]
    [InlineData("::INT", 0)]
    [InlineData("::BIGINT - 500", 1)]
    [InlineData("::VARCHAR", 2)]
    [InlineData("::INT + DATE '2025-01-01'", 3)]
    [InlineData("::DECIMAL(12,2)", 4)]
    [InlineData("::DOUBLE + 0.5", 5)]
    [InlineData("::UINTEGER + 3000000000::UINTEGER", 6)]
    [InlineData("::INT * INTERVAL 1 SECOND + TIMESTAMP '2025-01-01'", 7)]
    [InlineData("::SMALLINT - 200::SMALLINT", 1)]
    [InlineData("::FLOAT + 0.5::FLOAT", 8)]
    [InlineData(".concat('').md5()::UUID", 9)]
    public void BloomFilters_SkipRowGroupsThatBoundsCannot_AndNeverDropAMatch(string expression, int type)
    {
        // Row group g has the numbers that leave g when divided by 4.
        Scans.Duck($"COPY (SELECT (i % 100 * 4 + i // 2048){expression} AS value FROM range(8192) t(i)) TO '{Path}' (ROW_GROUP_SIZE 2048)");
        Type[] types =
        [
            typeof(long),
            typeof(int),
            typeof(string),
            typeof(DateOnly),
            typeof(decimal),
            typeof(double),
            typeof(uint),
            typeof(DateTime),
            typeof(float),
            typeof(Guid),
        ];
        var source = (DataSource)Activator.CreateInstance(typeof(ParquetSource<>).MakeGenericType(types[type]), Path)!;
        List<object?> all = [];
        Selected.Read(source, null, (_, _, value) => all.Add(value));

        long read = 0;
        for (int row = 10; row < all.Count; row += 401)
        {
            int found = 0;
            object? wanted = all[row];
            read += Selected.Read(
                source,
                null,
                (_, _, value) => found += Equals(value, wanted) ? 1 : 0,
                new FieldComparison(0, ExpressionType.Equal, wanted)
            );
            Assert.Equal(all.Count(value => Equals(value, wanted)), found);
        }

        Assert.InRange(read / 2048, 21, 28);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void LargeRowGroup_IsCutIntoRangesOfRows(bool hasIndex)
    {
        const int Rows = 500_000;
        WriteEvents(Rows, builder => (hasIndex ? builder.EnableWritePageIndex() : builder.DisableWritePageIndex()).DataPagesize(50_000));
        using var job = new StorageJob();
        DataSource flat = new ParquetSource<FlatEvent>(Path);
        DataSource nested = new ParquetSource<Event>(Path);

        // Without an index, only decoding would tell where a row of a list starts.
        Assert.InRange(job.List(flat).Count, 2, 8);
        Assert.Equal(hasIndex, job.List(nested).Count > 1);
        long next = 0;
        Assert.Equal(
            Rows,
            Selected.Read(
                hasIndex ? nested : flat,
                (rows, first, column) =>
                {
                    Assert.True(column > 0 || first == next);
                    next += column == 0 ? rows.Count : 0;
                    rows.Keep(row => row % 50 == 0);
                },
                (row, column, value) => Event.Check(row, column, value)
            )
        );
        Assert.Equal(Rows, flat.Recorded([.. job.List(flat).SelectMany(split => ((FileSplit)split).Pieces)], [], job.Attempt())!.Rows);
    }

    [Theory]
    [InlineData(".zst", "zstd")]
    [InlineData(".gz", "gzip")]
    public void FileNamedForItsCodec_IsCutLikeAnyOther(string extension, string codec)
    {
        Scans.Duck($"COPY (FROM range(8192)) TO '{Path}{extension}' (FORMAT parquet, COMPRESSION {codec}, ROW_GROUP_SIZE 2048)");
        var source = new ParquetSource<long>(Path + extension);
        using var job = new StorageJob(1000);
        IReadOnlyList<Split> splits = job.List(source);

        Assert.Equal(4, splits.Count);
        Assert.Equal(Enumerable.Range(0, 8192).Select(i => (long)i), job.Read<long>(source, splits).SelectMany(rows => rows));
    }

    [Fact]
    public void LargePage_TakesNoRoomOnTheManagedHeap()
    {
        Scans.Duck($"COPY (SELECT i || repeat('x', 1000000) AS value FROM range(40) t(i)) TO '{Path}' (DICTIONARY_SIZE_LIMIT 1)");
        var source = new ParquetSource<string>(Path);
        long allocated = GC.GetAllocatedBytesForCurrentThread();

        Assert.Equal(40, Scans.Column<Utf8Text>(source, "Value").Count(text => text.ByteCount > 1_000_000));
        Assert.InRange(GC.GetAllocatedBytesForCurrentThread() - allocated, 0, 4 << 20);
    }

    [Fact]
    public void PageThatNobodyAsksFor_IsNotRead()
    {
        Scans.Duck($"COPY (SELECT i AS a, hash(i) AS b FROM range(100000) t(i)) TO '{Path}'");
        var source = new ParquetSource<(long, ulong)>(Path);
        using var job = new StorageJob(long.MaxValue);
        VertexContext context = job.Attempt();
        using (SplitReader reader = source.Open(job.List(source).Single(), StorageJob.Everything(source), context))
        {
            for (long first = 0; reader.Read() is > 0 and int rows; first += rows)
            {
                Assert.Equal(first, reader.Column<long>(0)[0]);
            }
        }

        Assert.InRange(context.BytesRead, 100_000, new FileInfo(Path).Length - 750_000);
    }

    [Theory]
    [InlineData("1::BIGINT << 40", "i % 3")]
    [InlineData("1::BIGINT << 40", "i")]
    [InlineData("NULL", "i % 3")]
    [InlineData("NULL", "i")]
    [InlineData("'x'", "(i % 3)::VARCHAR")]
    public void ValueThatDoesNotFit_IsAnErrorOnlyInASelectedRow(string bad, string good)
    {
        Scans.Duck($"COPY (SELECT CASE WHEN i = 3000 THEN {bad} ELSE {good} END FROM range(5000) t(i)) TO '{Path}'");
        var source = new ParquetSource<int>(Path);
        List<int> read = [];
        void ReadWithout(int left) =>
            Selected.Read(source, (rows, first, _) => rows.Keep(row => first + row != left), (_, _, value) => read.Add((int)value!));

        ReadWithout(3000);
        Assert.Equal(Enumerable.Range(0, 5000).Where(i => i != 3000).Select(i => good == "i" ? i : i % 3), read);
        read.Clear();
        Assert.Contains("in row 3001.", Assert.Throws<DryadException>(() => ReadWithout(7)).Message);
        Assert.Equal(2999, read.Count);
    }

    [Fact]
    public void DictionariesAndConstants_ComeAsCodes_ButArraysAreNotShared()
    {
        Directory.CreateDirectory(_folder["day=7"]);
        Scans.Duck(
            $"COPY (SELECT ['a', NULL, 'b'][i % 3 + 1] AS name, 'x'::BLOB AS bytes FROM range(5000) t(i)) TO '{_folder["day=7/a.parquet"]}'"
        );
        var source = new ParquetSource<Coded>(_folder["day=7"]);
        using var job = new StorageJob();
        using SplitReader reader = source.Open(job.List(source).Single(), StorageJob.Everything(source), job.Attempt());
        (var rows, HashSet<object?> dictionaries) = (new Selection(), []);
        while (reader.Read() is > 0 and int count)
        {
            rows.SelectAll(count);
            ColumnVector<Utf8Text> names = reader.Vector<Utf8Text>(0, rows);
            Assert.Equal(["a", "b", null], names.Values.ToArray().Select(name => name.Decode()));
            dictionaries.Add(names.Dictionary);
            Assert.NotSame(reader.Vector<byte[]>(1, rows)[0], reader.Vector<byte[]>(1, rows)[1]);
            Assert.Equal([7], reader.Vector<int>(2, rows).Values.ToArray());
        }

        Assert.NotNull(Assert.Single(dictionaries));
    }

    [Fact]
    public void WrongCountOfRows_IsSettledByTheColumns()
    {
        Scans.Duck($"COPY (SELECT 1000000 AS value FROM range(61)) TO '{Path}'");
        byte[] sound = File.ReadAllBytes(Path);
        var source = new ParquetSource<int>(Path);

        // In the footer, the file's count comes first and the row group's last.
        ReadOnlySpan<byte> count = [0x16, 2 * 61];
        int footer = sound.Length - 8 - BitConverter.ToInt32(sound, sound.Length - 8);
        Write(footer + sound.AsSpan(footer).IndexOf(count), 5);
        Assert.Equal(61, Scans.Count(source));
        foreach (int rows in (int[])[0, 5, 63])
        {
            Write(sound.AsSpan().LastIndexOf(count), rows);
            Scans.Refuses(() => Scans.Count(source), "is damaged", "61 values");
        }

        void Write(int field, int rows) => File.WriteAllBytes(Path, [.. sound[..(field + 1)], (byte)(2 * rows), .. sound[(field + 2)..]]);
    }

    [Fact]
    public void FileReplacedWithTheSameTimeAndLength_IsNotReadByItsOldFooter()
    {
        var source = new ParquetSource<int>(Path);
        HashSet<string> versions = [];
        foreach (int value in (int[])[1, 2])
        {
            Scans.Duck($"COPY (SELECT {value} AS value) TO '{Path}'");
            File.SetLastWriteTimeUtc(Path, DateTime.UnixEpoch.AddDays(1));
            versions.Add(FileListing.List(Path)[0].Version);
            Assert.Equal([value], Scans.Column<int>(source, "Value", Scans.Where(source, "Value", ExpressionType.Equal, value)));
        }

        Assert.Single(versions);
    }

    private void WriteEvents(int rows, Func<WriterPropertiesBuilder, WriterPropertiesBuilder> configure)
    {
        Event[] events = [.. Enumerable.Range(0, rows).Select(Event.At)];
        using var builder = new WriterPropertiesBuilder();
        using WriterProperties properties = configure(builder.DisableDictionary().EnableDictionary("Sizes.list.item")).Build();
        using var file = new ParquetFileWriter(
            Path,
            [new Column<long>("Id"), new Column<string>("Name"), new Column<int?>("Late"), new Column<int[]>("Sizes")],
            properties
        );
        using (RowGroupWriter group = file.AppendRowGroup())
        {
            Write(each => each.Id);
            Write(each => each.Name);
            Write(each => each.Late);
            Write(each => each.Sizes);

            void Write<T>(Converter<Event, T> member)
            {
                using LogicalColumnWriter<T> column = group.NextColumn().LogicalWriter<T>();
                column.WriteBatch(Array.ConvertAll(events, member));
            }
        }

        file.Close();
    }

    private sealed record Event(long Id, string Name, int? Late, int[]? Sizes)
    {
        public static Event At(int row) =>
            new(
                row,
                $"name {row / 100:D4}",
                row < 10_000 || row % 9 == 0 ? null : row / 4000,
                row % 7 == 0 ? null : [.. Enumerable.Range(row % 1000, row % 4)]
            );

        public static int Check(long row, int column, object? value)
        {
            Event expected = At((int)row);
            Assert.Equal(new object?[] { expected.Id, expected.Name, expected.Late, expected.Sizes }[column], value);
            return (int)row;
        }
    }

    private sealed record FlatEvent(long Id, string Name, int? Late);

    private sealed record Level(int Id, double Wide, float? Narrow, decimal Change, uint Small, ulong Large)
    {
        public static Level At(int i)
        {
            float number = i is 3 or 103 ? float.NaN : i + 0.5f;
            ulong unsigned = i == 101 ? ulong.MaxValue : (ulong)i;
            return new(i, number, i == 4 ? null : number, i == 1 ? -7 : i, (uint)unsigned, unsigned);
        }
    }

    private sealed record Stamp(int Id, DateTime? At);

    private sealed record Coded(string? Name, byte[] Bytes, int Day);
}
