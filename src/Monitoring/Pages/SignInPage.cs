using Microsoft.AspNetCore.Http;

namespace DryadNet.Monitoring;

/// <summary>The only page that a visitor without the token gets.</summary>
internal static class SignInPage
{
    public static WebPage Render(string next, bool wasRefused) =>
        new(
            "Sign in",
            $"""
            <form class="card narrow" method="post" action="{BrowserGate.SignInPath}?next={Uri.EscapeDataString(next)}">
            <h1>Sign in</h1>
            <p>Paste the cluster's token, or the one in the file that <code>dryad ui</code> named when it started.</p>
            {Html.If(wasRefused, $"<p class=\"refusal\" role=\"alert\">That is not the token.</p>")}
            <label>Token <input type="password" name="token" autocomplete="off" required autofocus></label>
            <button>Sign in</button>
            </form>
            """
        )
        {
            Status = StatusCodes.Status401Unauthorized,
            IsPublic = true,
        };

    /// <summary>A page for a private file, which signs in to the server at this address.</summary>
    public static Html Opener(string url, string token) =>
        $"""
            <!DOCTYPE html>
            <html lang="en"><meta charset="utf-8"><title>DryadNet</title>
            <form method="post" action="{url}{BrowserGate.SignInPath}">
            <input type="hidden" name="token" value="{token}"><button autofocus>Open the job browser</button>
            </form>
            <script>document.forms[0].submit()</script>
            </html>
            """;
}
