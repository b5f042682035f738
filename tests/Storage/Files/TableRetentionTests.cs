using static DryadNet.Storage.Tests.Files.StorageJob;

namespace DryadNet.Storage.Tests.Files;

public sealed class TableRetentionTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public TableRetentionTests() => Write(WriteMode.Replace, new(1, 1), new(2, 2), new(3, 2));

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void FolderThatIsDeletedWhole_HasBeenDropped()
    {
        var before = new TableSource<Sale>(_folder.Path);
        Directory.Delete(_folder["Day=1"], recursive: true);

        Assert.Contains("Call GetTable again", Assert.Throws<DryadException>(() => ReadAll<Sale>(before)).Message);
        Assert.Equal([2, 3], Ids());
        TableDescription table = TableInspector.Describe(_folder.Path);
        Assert.Equal(2, table.Rows);
        Assert.Empty(TableInspector.Verify(table));

        Write(WriteMode.Append, new Sale(4, 1));
        Assert.Equal([2, 3, 4], Ids());
    }

    [Fact]
    public void PartThatIsMissingFromItsFolder_IsAnError()
    {
        string part = Directory.GetFiles(_folder["Day=1"]).Single();
        File.Delete(part);

        Assert.Contains($"{Path.GetFileName(part)}' is missing", Assert.Throws<DryadException>(Ids).Message);
    }

    [Fact]
    public void FolderThatIsRenamed_IsRefused_AndKeepsItsRows()
    {
        Directory.Move(_folder["Day=1"], _folder["Day=10"]);

        Assert.Contains("from 'Day=1/part-", Assert.Throws<DryadException>(Ids).Message);
        Assert.Contains("Undo that", Assert.Throws<DryadException>(() => Write(WriteMode.Append, new Sale(4, 3))).Message);
        Directory.Move(_folder["Day=10"], _folder["Day=1"]);
        Assert.Equal([1, 2, 3], Ids());
    }

    private void Write(WriteMode mode, params Sale[] sales) =>
        WriteAll(new TableSink<Sale>(_folder.Path, new() { Mode = mode, PartitionBy = ["Day"] }), sales);

    private int[] Ids() => [.. ReadAll<Sale>(new TableSource<Sale>(_folder.Path)).Select(sale => sale.Id).Order()];

    private sealed record Sale(int Id, int Day);
}
