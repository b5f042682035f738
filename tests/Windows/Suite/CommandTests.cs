using System.Diagnostics;
using System.Net;

namespace DryadNet.Windows.Suite;

public sealed class CommandTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public async Task Up_RunsAProgramOnWorkers_AndJobAndUiShowIt()
    {
        string printed = Processes.Succeed(
            Dryad(
                "up",
                "--workers",
                "2",
                "--slots",
                "1",
                "--lease",
                "5m",
                "--scratch",
                "scratch",
                "--",
                Environment.ProcessPath,
                Program.TourArgument
            )
        );

        Assert.Equal(Tour.Report(Tour.Sales.AsQueryable()), printed.Trim());
        Assert.Empty(Directory.GetFileSystemEntries(_folder["scratch"]));
        Assert.Empty(Directory.GetFileSystemEntries(_folder["sales"], "_dryad-staging*"));
        Assert.Contains("Succeeded", Processes.Succeed(Dryad("job", "last")));

        ProcessStartInfo start = Dryad("ui");
        start.RedirectStandardOutput = true;
        using var ui = Process.Start(start);
        try
        {
            string url = ui.StandardOutput.ReadLine()["Job browser on ".Length..];
            Assert.StartsWith("http://127.0.0.1:", url);
            Assert.True(File.Exists(new Uri(ui.StandardOutput.ReadLine()["To sign in, open ".Length..]).LocalPath));
            string token = File.ReadAllText(ui.StandardOutput.ReadLine()["or paste the token from ".Length..]).Trim();
            using var browser = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(url) };
            Assert.Equal(HttpStatusCode.Unauthorized, (await browser.GetAsync("/", TestContext.Current.CancellationToken)).StatusCode);
            browser.DefaultRequestHeaders.Authorization = new("Bearer", token);
            Assert.Contains("DryadNet.Windows.Suite", await browser.GetStringAsync("/", TestContext.Current.CancellationToken));
        }
        finally
        {
            ui.Kill();
            ui.WaitForExit();
        }
    }

    private ProcessStartInfo Dryad(params string[] arguments)
    {
        ProcessStartInfo start = Program.Dryad(arguments);
        start.WorkingDirectory = _folder.Path;
        start.Environment["DRYADNET_JOBS"] = _folder["jobs"];
        return start;
    }
}
