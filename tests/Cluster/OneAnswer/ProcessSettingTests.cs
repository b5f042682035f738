using System.Globalization;
using System.Security.Principal;
using System.Text;

namespace DryadNet.Cluster.Tests;

[Collection(nameof(Everywhere))]
public sealed class ProcessSettingTests(Everywhere everywhere)
{
    private static readonly DateTime[] Noons = [.. Enumerable.Range(1, 12).Select(month => new DateTime(2025, month, 1, 12, 0, 0))];

    [Fact]
    public void TimeZone_IsTheClients() =>
        everywhere.Same(
            Noons,
            q =>
                q.Select(t => new
                {
                    Local = t.ToLocalTime().Ticks,
                    Universal = t.ToUniversalTime().Ticks,
                    IsEarlier = t < new DateTimeOffset(t.AddHours(-1), TimeSpan.Zero),
                    Parsed = DateTime.Parse("2025-06-01T00:00:00Z", CultureInfo.InvariantCulture).Ticks,
                    TimeZoneInfo.Local.Id,
                })
        );

    [Fact]
    public void Culture_HasTheClientsFormats()
    {
        var culture = new CultureInfo("de-DE");
        culture.NumberFormat.NumberGroupSeparator = "'";
        culture.DateTimeFormat.ShortDatePattern = "yy|MM|dd";
        culture.DateTimeFormat.AbbreviatedMonthNames = [.. Enumerable.Range(0, 13).Select(month => month < 12 ? $"M{month}" : "")];
        CultureInfo.CurrentCulture = culture;
        everywhere.Same(Noons, q => q.Select(t => $"{t:d} {t:MMM} {t.Ticks:N1} {"i".ToUpper()} {double.Parse("1'000,5")}"));
    }

    [Fact]
    public void Switch_IsTheClients_AlsoAfterItChanges()
    {
        foreach (bool value in (bool[])[true, false])
        {
            AppContext.SetSwitch("Tests.LegacyTimestamps", value);
            everywhere.Same([1, 2], q => q.Select(_ => IsLegacy()));
        }
    }

    [Fact]
    public void CodePages_ThatTheClientRegistered_AreKnown()
    {
        Encoding.RegisterProvider(CodePagesEncodingProvider.Instance);
        everywhere.Same(["€"], q => q.Select(text => Encoding.GetEncoding(1252).GetBytes(text)[0]));
    }

    [Fact]
    public void Principal_IsRefused()
    {
        Thread.CurrentPrincipal = new GenericPrincipal(new GenericIdentity("ann"), []);
        everywhere.Refused([1], q => q.Map(_ => Thread.CurrentPrincipal?.Identity.Name), "Thread.CurrentPrincipal", "variable");
    }

    private static bool IsLegacy() => AppContext.TryGetSwitch("Tests.LegacyTimestamps", out bool isOn) && isOn;
}
