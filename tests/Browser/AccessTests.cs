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
    public async Task WithTheToken_OnlyKnownHostsAndJobsAreServed_UnderAPolicyThatAllowsOnlyOurOwnScript(
        string host,
        string path,
        HttpStatusCode code
    )
    {
        string bearer = new ClusterToken(shared.Cluster.Token).HeaderValue;

        using HttpResponseMessage response = await SendAsync(HttpMethod.Get, shared.Url + path, ("Host", host), ("Authorization", bearer));

        Assert.Equal(code, response.StatusCode);
        Assert.Matches(
            "^default-src 'none'; style-src 'sha256-[^']+'; img-src data:; script-src 'sha256-[^']+'; connect-src 'self';",
            response.Headers.GetValues("Content-Security-Policy").Single()
        );
    }

    [Theory]
    [InlineData("/workers", "/workers")]
    [InlineData("/jobs/last?from=1&to=2", "/jobs/last?from=1&to=2")]
    [InlineData("/?q=a\r\nb", "/")]
    [InlineData("//other.example?q=a", "/")]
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
    public async Task SigningIn_FromALinkWithAQuery_AlsoAfterAWrongTokenAndAReload_GivesThatPage_AndSigningOutEndsTheSession()
    {
        string link = $"{shared.Url}/?q=caf%C3%A9+%26+more&state=failed";
        IPage page = await shared.Chromium.NewPageAsync();
        await page.GotoAsync(link);
        await Monitored.SignInAsync(page, "wrong");
        await page.GetByRole(AriaRole.Alert).WaitForAsync();
        string afterRefusal = page.Url;
        await page.GotoAsync(afterRefusal);

        await Monitored.SignInAsync(page, shared.Cluster.Token);

        await page.WaitForURLAsync(url => url == link);
        Assert.Equal("café & more", await page.GetByRole(AriaRole.Searchbox).InputValueAsync());
        Assert.Equal(link, (await page.GotoAsync(afterRefusal)).Url);
        BrowserContextCookiesResult cookie = Assert.Single(await page.Context.CookiesAsync());
        await page.GetByRole(AriaRole.Button, new() { Name = "Sign out" }).ClickAsync();
        await page.GetByLabel("Token").WaitForAsync();
        Assert.Empty(await page.Context.CookiesAsync());
        Assert.Equal(
            HttpStatusCode.Unauthorized,
            (await SendAsync(HttpMethod.Get, shared.Url, ("Cookie", $"{cookie.Name}={cookie.Value}"))).StatusCode
        );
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
