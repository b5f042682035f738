using System.Net;
using System.Security.Cryptography;
using System.Text;
using DryadNet.Protocol;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Http.Features;

namespace DryadNet.Monitoring;

/// <summary>
/// Decides who sees the job browser. The token, posted once, is exchanged for a cookie with a secret of this server's own, which
/// opens these pages and nothing else.
/// </summary>
/// <param name="token">What a visitor must know.</param>
/// <param name="hosts">The names by which the server may be called, besides addresses and localhost.</param>
internal sealed class BrowserGate(ClusterToken token, IReadOnlyList<string> hosts)
{
    public const string SignInPath = "/sign-in";

    private const int MostFormBytes = 4096;

    private readonly string _session = RandomNumberGenerator.GetHexString(64);

    /// <summary>Another site's name that is made to resolve to this machine must not pass for it.</summary>
    public bool KnowsHost(HttpRequest request) =>
        IPAddress.TryParse(request.Host.Host, out _)
        || hosts.Append("localhost").Contains(request.Host.Host, StringComparer.OrdinalIgnoreCase);

    public bool Admits(HttpContext context) =>
        token.Matches(context.Request.Headers.Authorization)
        || CryptographicOperations.FixedTimeEquals(
            Encoding.UTF8.GetBytes(context.Request.Cookies[CookieName(context)] ?? ""),
            Encoding.UTF8.GetBytes(_session)
        );

    /// <summary>Sets the cookie if the form holds the token, and says whether it did.</summary>
    public async Task<bool> SignInAsync(HttpContext context)
    {
        context.Features.GetRequiredFeature<IHttpMaxRequestBodySizeFeature>().MaxRequestBodySize = MostFormBytes;
        string? given;
        try
        {
            given = context.Request.HasFormContentType ? (await context.Request.ReadFormAsync(context.RequestAborted))["token"] : default;
        }
        catch (Exception exception) when (exception is InvalidDataException or IOException)
        {
            return false;
        }

        if (!token.Matches($"Bearer {given?.Trim()}"))
        {
            return false;
        }

        // Lax lets a link from elsewhere open a page, which can change nothing.
        var options = new CookieOptions
        {
            HttpOnly = true,
            Secure = context.Request.IsHttps,
            SameSite = SameSiteMode.Lax,
        };
        context.Response.Cookies.Append(CookieName(context), _session, options);
        return true;
    }

    /// <summary>Browsers share cookies among the ports of a host, and one host may run several of these servers.</summary>
    private static string CookieName(HttpContext context) => $"dryad-browser-{context.Request.Host.Port}";
}
