namespace DryadNet.Windows.Suite;

public sealed class FileTests : IDisposable
{
    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = DryadContext.Local(new DryadOptions { Parallelism = 2 });

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void HeldOutput_FailsWithTheCause_AndKeepsItsRows()
    {
        string path = _folder.Write("out.txt", "old");
        using (File.OpenRead(path))
        {
            var failure = Assert.ThrowsAny<DryadException>(() => _context.From(["new"]).WriteLines(path));
            Assert.Contains("Another program has it open", failure.Message);
            Assert.DoesNotContain("free space", failure.Message);
        }

        Assert.Equal("old", File.ReadAllText(path));
        Assert.Equal(["out.txt"], _folder.Files());
    }

    [Fact]
    public void FileThatIsHeldForAMoment_IsReplaced()
    {
        (string from, string to) = (_folder.Write("new", "new"), _folder.Write("old", "old"));
        using FileStream scanner = File.OpenRead(to);
        int tries = 0;
        HeldFiles.Retry(
            to,
            () =>
            {
                if (++tries == 2)
                {
                    scanner.Dispose();
                }

                File.Move(from, to, overwrite: true);
            }
        );

        Assert.Equal((2, "new"), (tries, File.ReadAllText(to)));
    }

    [Fact]
    public void Globs_IgnoreCase_AndSkipHiddenAndSystemFiles()
    {
        Array.ForEach(["JAN.CSV", "feb.csv", "~$feb.csv", "desktop.ini", "Thumbs.db", "Old/mar.csv"], name => _folder.Write(name, name));
        File.SetAttributes(_folder.Write("hidden.csv", "hidden"), FileAttributes.Hidden);
        File.SetAttributes(_folder.Write("system.csv", "system"), FileAttributes.System);

        Assert.Equal(["JAN.CSV", "feb.csv"], _context.ReadLines(_folder["*.csv"]));
        Assert.Equal(["Old/mar.csv"], _context.ReadLines(_folder[@"o*\MAR.csv"]));
        Assert.Equal(["JAN.CSV", "Old/mar.csv", "feb.csv"], _context.ReadLines(_folder.Path));
        Assert.Equal(["hidden"], _context.ReadLines(_folder["hidden.csv"]));
    }

    [Fact]
    public void ValuesThatWindowsWouldShorten_GetFoldersOfTheirOwn()
    {
        Order[] orders = [new("Acme Inc", 1), new("Acme Inc.", 2), new("Acme Inc ", 3), new("a:b?", 4), new("..", 5)];
        Write(orders, WriteMode.Replace);
        Write([orders[1] = new("Acme Inc.", 6)], WriteMode.ReplacePartitions);

        Assert.Equal(orders.Length, Directory.GetDirectories(_folder["orders"]).Length);
        Assert.Equal(orders.OrderBy(order => order.Id), Read());
    }

    [Fact]
    public void ValuesThatDifferInCase_AreRefused_AndNothingChanges()
    {
        Write([new("Oslo", 1)], WriteMode.Replace);

        Refused([new("Lima", 2), new("lima", 3)], WriteMode.Append);
        Refused([new("oslo", 2)], WriteMode.ReplacePartitions);
        Refused([new("oslo", 2)], WriteMode.Replace);
        Assert.Equal([new Order("Oslo", 1)], Read());

        void Refused(Order[] orders, WriteMode mode) =>
            Assert.Contains("would be one folder", Assert.ThrowsAny<DryadException>(() => Write(orders, mode)).Message);
    }

    [Fact]
    public void OutputsThatDifferInCase_AreRefused()
    {
        IQueryable<string> lines = _context.From(["a"]);
        var failure = Assert.ThrowsAny<DryadException>(() =>
            _context.Submit(DryadOutput.Lines(lines, _folder["A.txt"]), DryadOutput.Lines(lines, _folder["a.txt"])).Wait()
        );

        Assert.Contains("the same name on this file system", failure.Message);
        Assert.Empty(_folder.Files());
    }

    [Fact]
    public void Device_IsNoOutput() =>
        Assert.Contains("device", Assert.Throws<DryadPlanException>(() => _context.From(["a"]).WriteLines("NUL")).Message);

    [Fact]
    public void ParquetAndDelta_KeepTheirRows()
    {
        Order[] orders = [new("Acme Inc", 1), new("Acme Inc.", 2), new("acme inc", 3)];
        _context.From(orders).WriteParquet(_folder["orders.parquet"]);
        _context.From(orders).WriteDelta(_folder["delta"], new WriteOptions { PartitionBy = ["Customer"] });

        Assert.Equal(orders, _context.ReadParquet<Order>(_folder["orders.parquet"]));
        Assert.Equal(orders, _context.ReadDelta<Order>(_folder["delta"]).AsEnumerable().OrderBy(order => order.Id));
    }

    [Fact]
    public void SortBeyondMemory_LeavesNoFile()
    {
        using var small = DryadContext.Local(new DryadOptions { MemoryBytes = 2 << 20, ScratchDirectory = _folder["scratch"] });
        long[] numbers = [.. Enumerable.Range(0, 500_000).Select(i => i * 7919L % 500_009)];

        Assert.True(numbers.Order().SequenceEqual(small.From(numbers).OrderBy(number => number)));
        Assert.True(Directory.Exists(_folder["scratch"]));
        small.Dispose();
        Assert.Empty(_folder.Files());
    }

    private void Write(Order[] orders, WriteMode mode) =>
        _context.From(orders).WriteCsv(_folder["orders/"], write: new WriteOptions { PartitionBy = ["Customer"], Mode = mode });

    private Order[] Read() => [.. _context.ReadCsv<Order>(_folder["orders/"]).AsEnumerable().OrderBy(order => order.Id)];

    public sealed record Order(string Customer, int Id);
}
