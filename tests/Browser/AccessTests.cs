using System.Net;
using DryadNet.Protocol;
using Microsoft.Playwright;

namespace DryadNet.Browser.Tests;

[Collection(nameof(Monitored))]
public sealed class AccessTests(Monitored shared)
{
    [Fact]
    public async Task WithoutTheToken_EveryAddressGivesOnlyTheForm()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        using DryadContext context = shared.Cluster.Connect();
        Assert.Equal(45, context.Range(0, 10).Sum());
        string id = shared.Cluster.Jobs()[^1].Status.Id;

        foreach (string path in (string[])["/", "/workers", $"/jobs/{id}", $"/jobs/{id}/code", "/jobs/last/attempts/1", "/absent"])
        {
            Assert.Equal(401, (await page.GotoAsync(shared.Url + path)).Status);
            Assert.Matches(@"^DryadNet\s+Sign in\s+Paste[^\n]*\s+Token\s+Sign in$", await page.Locator("body").InnerTextAsync());
        }

        await Monitored.SignInAsync(page, "wrong");
        await page.GetByRole(AriaRole.Alert).WaitForAsync();
        Assert.Empty(await page.Context.CookiesAsync());
    }

    [Fact]
    public async Task Cookie_OpensThePages_ButIsNoToken_AndChangesNothing()
    {
        IPage page = await shared.OpenAsync("/workers");
        BrowserContextCookiesResult cookie = Assert.Single(await page.Context.CookiesAsync());
        string header = $"{cookie.Name}={cookie.Value}";

        Assert.True(cookie.HttpOnly);
        Assert.Equal(HttpStatusCode.OK, (await SendAsync(HttpMethod.Get, shared.Url, ("Cookie", header))).StatusCode);
        Assert.Equal(HttpStatusCode.Unauthorized, (await SendAsync(HttpMethod.Get, shared.Url, ("Cookie", header + "0"))).StatusCode);
        Assert.Equal(HttpStatusCode.MethodNotAllowed, (await SendAsync(HttpMethod.Post, shared.Url, ("Cookie", header))).StatusCode);
        Assert.Contains(
            "token is wrong",
            Assert.Throws<DryadException>(() => DryadContext.Create(shared.Cluster.Url, new() { Token = cookie.Value })).Message
        );
    }

    [Theory]
    [InlineData("localhost", "/", HttpStatusCode.OK)]
    [InlineData("other.example", "/", HttpStatusCode.MisdirectedRequest)]
    [InlineData("localhost", "/jobs/..%2Ftoken", HttpStatusCode.NotFound)]
    [InlineData("localhost", "/jobs/000000000000/stages/s0", HttpStatusCode.NotFound)]
    public async Task WithTheToken_OnlyKnownHostsAndJobsAreServed_UnderAPolicyThatAllowsNoScript(
        string host,
        string path,
        HttpStatusCode code
    )
    {
        string bearer = new ClusterToken(shared.Cluster.Token).HeaderValue;

        using HttpResponseMessage response = await SendAsync(HttpMethod.Get, shared.Url + path, ("Host", host), ("Authorization", bearer));

        Assert.Equal(code, response.StatusCode);
        Assert.Matches(
            "^default-src 'none'; style-src 'sha256-[^']+'; img-src data:;",
            response.Headers.GetValues("Content-Security-Policy").Single()
        );
    }

    [Theory]
    [InlineData("/workers", "/workers")]
    [InlineData("//other.example", "/")]
    [InlineData("/\\other.example", "/")]
    public async Task SigningIn_LeadsOnlyToTheServersOwnPages(string next, string expected)
    {
        using var client = new HttpClient(new SocketsHttpHandler { AllowAutoRedirect = false });

        using HttpResponseMessage response = await client.PostAsync(
            $"{shared.Url}/sign-in?next={Uri.EscapeDataString(next)}",
            new FormUrlEncodedContent([new("token", shared.Cluster.Token)])
        );

        Assert.Equal(expected, response.Headers.Location.OriginalString);
    }

    [Fact]
    public async Task HeadWithTls_ServesThePagesWithIt_AndASecureCookie()
    {
        IPage page = await shared.Chromium.NewPageAsync();
        using var state = new TempFolder();
        using var head = new ChildProcess(
            ChildProcess.Dryad("head", "--listen", "https://127.0.0.1:0", "--ui-listen", "https://127.0.0.1:0", "--state", state.Path)
        );
        await page.GotoAsync(head.WaitForLine("Job browser on "));

        await Monitored.SignInAsync(page, File.ReadAllText(state["token"]));

        await page.GetByText("No job has run yet").WaitForAsync();
        Assert.True(Assert.Single(await page.Context.CookiesAsync()).Secure);
    }

    [Fact]
    public async Task DryadUi_ShowsAHeadsJobs_UnderATokenOfItsOwn()
    {
        using DryadContext context = shared.Cluster.Connect();
        Assert.Equal(45, context.Range(0, 10).Sum());
        string id = shared.Cluster.Jobs()[^1].Status.Id;
        using var folder = new TempFolder();
        using var ui = new ChildProcess(
            ChildProcess.Dryad("ui"),
            new Dictionary<string, string>(shared.Cluster.Variables) { ["TMPDIR"] = folder.Path }
        );
        (string url, var token) = (ui.WaitForLine("Job browser on "), ClusterToken.Read(ui.WaitForLine("or paste the token from ")));
        async Task<string> TextAsync(string path) =>
            await (await SendAsync(HttpMethod.Get, url + path, ("Authorization", token.HeaderValue))).Content.ReadAsStringAsync();

        Assert.Contains(id, await TextAsync("/"));
        Assert.Contains("Range(0, 10)", await TextAsync($"/jobs/{id}"));
        Assert.Contains("worker-2", await TextAsync("/workers"));
        Assert.NotEqual(shared.Cluster.Token, token.Secret);
        Assert.DoesNotContain(token.Secret, ui.Output + ui.Errors);
        Assert.Equal(HttpStatusCode.Unauthorized, (await SendAsync(HttpMethod.Get, url)).StatusCode);
    }

    private static async Task<HttpResponseMessage> SendAsync(HttpMethod method, string url, params (string Name, string Value)[] headers)
    {
        using var client = new HttpClient(new SocketsHttpHandler { UseCookies = false, UseProxy = false });
        using var request = new HttpRequestMessage(method, url);
        Array.ForEach(headers, header => request.Headers.Add(header.Name, header.Value));
        return await client.SendAsync(request);
    }
}
