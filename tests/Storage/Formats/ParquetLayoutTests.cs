using DryadNet.Outputs;
using DryadNet.Storage.Parquet;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>The row groups, pages, dictionaries and indexes of the files that are written, as other readers see them.</summary>
public sealed class ParquetLayoutTests : IDisposable
{
    private readonly TempFolder _folder = new();

    private string File => _folder["a.parquet"];

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void LargeParts_KeepTheirRowGroups_AndEveryIndexLeadsToItsPages()
    {
        Row[] rows = Rows(90_000);
        Scans.Write(new ParquetTarget(File, new()), rows[..45_000], [], rows[45_000..65_000], rows[65_000..]);

        Assert.Equal(["45000", "20000", "25000"], GroupSizes());
        Assert.Equal(
            ["90000|0"],
            Scans.Duck(
                $"""
                SELECT count(*), count(*) FILTER (Id <> file_row_number OR Kind <> 'kind ' || Id % 50 OR Tags <> [Id % 3, Id])
                FROM read_parquet('{File}', file_row_number = true)
                """
            )
        );
        Assert.Equal(
            rows.Select(row => row.Time.Kind),
            Scans.Column<DateTime>(new ParquetSource<Row>(File), "Time").Select(time => time.Kind)
        );

        // The numbers are those of the fields in parquet.thrift.
        byte[] file = System.IO.File.ReadAllBytes(File);
        ThriftStruct footer = ThriftStruct.Read(file.AsSpan(^(BitConverter.ToInt32(file.AsSpan(^8)) + 8)));
        ThriftStruct At(long? offset) => ThriftStruct.Read(file.AsSpan((int)offset!));
        foreach (ThriftStruct chunk in footer.Structs(4).SelectMany(group => group.Structs(1)))
        {
            ThriftStruct[] pages = At(chunk.Number(4)).Structs(1);
            Assert.Equal(chunk.Struct(3).Number(9), pages[0].Number(1));
            Assert.All(
                pages,
                page => Assert.Equal(page.Number(2), At(page.Number(1)) is var head ? head.ToBytes().Length + head.Number(3) : 0)
            );
            Assert.Equal(chunk.Number(7), At(chunk.Number(6)).ToBytes().Length);
        }

        Assert.Equal(3, At(footer.Structs(4)[0].Structs(1)[0].Number(4)).Structs(1).Length);
    }

    [Fact]
    public void SmallParts_BecomeOneRowGroup()
    {
        Scans.Write(new ParquetTarget(File, new()), [.. Rows(9000).Chunk(1000)]);

        Assert.Equal(["9000"], GroupSizes());
    }

    [Fact]
    public void OnlyColumnsThatRepeat_HaveADictionary_AndAllHaveBounds()
    {
        Scans.Write(new ParquetTarget(File, new()), Rows(20_000));

        Assert.Equal(
            ["Id|False|0|19999", "Kind|True|kind 0|kind 9"],
            Scans.Duck(
                $"""
                SELECT path_in_schema, dictionary_page_offset IS NOT NULL, stats_min_value, stats_max_value
                FROM parquet_metadata('{File}') WHERE column_id < 2 ORDER BY column_id
                """
            )
        );
    }

    [Theory]
    [InlineData("a.parquet", "SNAPPY", "UNCOMPRESSED")]
    [InlineData("a.parquet.zst", "ZSTD", "ZSTD")]
    public void RandomColumn_IsCompressedOnlyWithACodecThatWasAskedFor(string name, string ofIds, string ofRandom)
    {
        var random = new Random(1);
        (long, double)[] rows = [.. Enumerable.Range(0, 5000).Select(i => ((long)i, random.NextDouble()))];
        Scans.Write(new ParquetTarget(_folder[name], new()), rows);

        Assert.Equal([ofIds, ofRandom], Scans.Duck($"SELECT compression FROM parquet_metadata('{_folder[name]}') ORDER BY column_id"));
        Assert.Equal(rows.Select(row => row.Item2), Scans.Column<double>(new ParquetSource<(long, double)>(_folder[name]), "Item2"));
    }

    private static Row[] Rows(int count) =>
        [
            .. Enumerable
                .Range(0, count)
                .Select(i => new Row(i, $"kind {i % 50}", new DateTime(2025, 1, 1, 0, 0, 0, (DateTimeKind)(i / 7000 % 2)), [i % 3, i])),
        ];

    private List<string> GroupSizes() =>
        Scans.Duck($"SELECT row_group_num_rows FROM parquet_metadata('{File}') WHERE column_id = 0 ORDER BY row_group_id");

    private sealed record Row(long Id, string Kind, DateTime Time, int[] Tags);
}
