using System.ComponentModel.DataAnnotations.Schema;
using System.Linq.Expressions;
using System.Text.Json;
using System.Text.Json.Serialization;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Json;
using DryadNet.Storage.Tests.Files;

namespace DryadNet.Storage.Tests.Formats;

/// <summary>JSON Lines follows the rules of CSV for names, nulls and spellings, at every depth.</summary>
public sealed partial class JsonRuleTests : IDisposable
{
    private readonly TempFolder _folder = new();

    public void Dispose() => _folder.Dispose();

    [Fact]
    public void Names_MatchAtEveryDepth_AlsoUnderOwnOptions()
    {
        const string Line = "{'_id':1,'user':{'user_id':7,'x':0},'FRIENDS':[{'User ID':8}],'by-name':{'a_b':{'userId':9}}}";
        JsonSerializerOptions?[] options = [null, new(), JsonSerializerOptions.Web, Generated.Default.Options];
        foreach (Visit visit in options.Select(each => Read<Visit>(Line, each).Single()))
        {
            Assert.Equal((1, 7, 8, 9), (visit.Id, visit.User.UserId, visit.Friends[0].UserId, visit.ByName["a_b"].UserId));
        }

        Assert.Equal([new(3)], Read<Renamed>("{'Body Mass (g)':3}"));
    }

    [Fact]
    public void ExactName_Wins()
    {
        const string Lines = "{'t':10,'T':20}\n{'T':21,'t':11}";

        Assert.Equal([new(10), new(11)], Read<Started>(Lines));
        Assert.Equal([new(10, 20), new(11, 21)], Read<Candle>(Lines));
        Assert.Equal([new(new(10))], Read<Box<Started>>("{'value':{'T':'no number','t':10}}"));
        Refused<User>("{'userid':1,'USERID':2}", "'userid'", "'USERID'", "JsonPropertyName");
    }

    [Theory]
    [InlineData("{'item':'bolt','qty':3,'price':1.5}\n{'item':'nut','qty':4}", "line 2|'Price'|nullable")]
    [InlineData("{'item':null,'qty':3,'price':1.5}", "line 1|'Item'|nullable")]
    [InlineData("{'item':'a','qty':'','price':1.5}", "line 1|'Qty'|nullable")]
    [InlineData("{'item':'Total','qty':'all','price':1.5}", "line 1|'Qty'|'all'")]
    [InlineData("{'item':{},'qty':3,'price':1.5}", "line 1|'Item'|single value")]
    [InlineData("{'item':'\\ud800','qty':3,'price':1.5}", "line 1|'Item'")]
    [InlineData("null", "line 1|an object")]
    public void WhatAMemberCannotTake_IsRefusedByEveryQuery(string lines, string words) => Refused<Row>(lines, words.Split('|'));

    [Theory]
    [InlineData("{'value':[{'user_id':1},{}]}", "'Value[1]'|'UserId'")]
    [InlineData("{'value':[{'user_id':null}]}", "'Value[0].UserId'|nullable")]
    [InlineData("{'value':[{'user_id':1.5}]}", "'Value[0].UserId'|fraction")]
    [InlineData("{'value':{'user_id':1}}", "'Value'|an array")]
    public void NestedMisfit_IsRefusedByEveryQuery(string lines, string words) => Refused<Box<List<User>>>(lines, words.Split('|'));

    [Fact]
    public void WhatOnlyTheSerializerChecks_IsRefusedByEveryQuery()
    {
        Refused<Box<Box<System.Text.StringBuilder>>>("{'value':{'value':1}}", "'Value.Value'");
        Refused<Box<Dictionary<int, int>>>("{'value':{'one':1}}", "'Value.one'");
    }

    [Fact]
    public void NullableOrDefaultedMember_MayBeAbsentOrNull()
    {
        const string Lines = "{'id':1}\n{'id':2,'discount':null,'level':null}\n{'id':3,'discount':'NA','level':4}";
        Grown[] rows = [new(1, null), new(2, null), new(3, null, 4)];

        Assert.Equal(rows, Read<Grown>(Lines));
        Assert.Equal(rows, Read<Grown[]>($"[{Lines.Replace('\n', ',')}]").Single());
    }

    [Fact]
    public void CloseName_IsRefusedOnlyInAFileThatNeverHasTheMember()
    {
        _folder.Write("1.jsonl", Json("{'id':1,'discounts':[]}\n{'id':2,'discount':3}"));
        Assert.Equal(2, Scans.Count(new JsonLinesSource<Grown>(_folder.Path, null)));

        _folder.Write("2.jsonl", Json("{'id':3,'dicsount':4}"));
        Scans.Refuses(() => Scans.Count(new JsonLinesSource<Grown>(_folder.Path, null)), "2.jsonl", "'dicsount'", "Discount");
    }

    [Theory]
    [InlineData("2025-03-14T09:30:00+02:00", "2025-03-14T07:30:00.0000000Z", "2025-03-14T09:30:00.0000000+02:00")]
    [InlineData("2025-03-14T09:30:00", "2025-03-14T09:30:00.0000000", "2025-03-14T09:30:00.0000000+00:00")]
    [InlineData("2025-03-14 09:30:00", "2025-03-14T09:30:00.0000000", "2025-03-14T09:30:00.0000000+00:00")]
    [InlineData("2025-03-14 09:30:00 UTC", "2025-03-14T09:30:00.0000000Z", "2025-03-14T09:30:00.0000000+00:00")]
    public void Times_DoNotDependOnTheMachinesZone(string text, string time, string instant)
    {
        Assert.Equal(time, SameAsInCsv<DateTime>(text).ToString("O"));
        Assert.Equal(time, Read<Dictionary<DateTime, int>>($"{{'{text}':1}}").Single().Keys.Single().ToString("O"));
        Assert.Equal(instant, SameAsInCsv<DateTimeOffset>(text).ToString("O"));
    }

    [Fact]
    public void StringsAndNumbers_FillWhatTheirTextFillsInCsv()
    {
        Assert.Equal(1925.36m, SameAsInCsv<decimal>("1,925.36"));
        Assert.Equal(3, SameAsInCsv<int?>(" 3.0"));
        Assert.Null(SameAsInCsv<int?>(""));
        Assert.True(SameAsInCsv<bool>("t"));
        Assert.Equal(Color.Blue, SameAsInCsv<Color>("blue"));
        Assert.Equal(new DateOnly(2025, 3, 14), SameAsInCsv<DateOnly>("14 March 2025"));
        Assert.Equal(
            [new("12", 3, 1.5m), new("true", 4, 2)],
            Read<Row>("{'item':12,'qty':3.0,'price':15e-1}\n{'item':true,'qty':4,'price':2}")
        );
        Assert.Equal(["7", "NA", null], Read<List<string>>("[7,'NA',null]").Single());
        Assert.Equal([false, true], Read<bool>("0\n1"));
    }

    [Fact]
    public void BareNaNAndInfinity_FillDoubles()
    {
        Assert.Equal([new(double.NaN), new(double.NegativeInfinity)], Read<Box<double>>("{'value': NaN}\n{'value':-Infinity,'x':[NaN]}"));
        Assert.Equal([float.PositiveInfinity, float.NaN], Read<float[]>("[Infinity,NaN]", new()).Single());
        Assert.Equal([new("a \" NaN")], Read<Box<string>>("{'value':'a \\' NaN'}"));
        Refused<Box<int>>("{'value':NaN}", "'NaN'");
    }

    [Fact]
    public void MillisecondsSince1970_AreReadAsAdvised()
    {
        const string Line = "{'value':1741944600000}";

        Refused<Box<DateTime>>(Line, "milliseconds", "long", "FromUnixTimeMilliseconds");
        Assert.Equal(new DateTime(2025, 3, 14, 9, 30, 0), DateTimeOffset.FromUnixTimeMilliseconds(Read<Box<long>>(Line)[0].Value).DateTime);
    }

    [Fact]
    public void TrailingCommasAndComments_AreReadAsAdvised()
    {
        const string Commas = "{'value':{'user_id':1,},}",
            Comments = "// users\n{'value':/* first */{'user_id':1}} // done";

        Refused<Box<User>>(Commas, "AllowTrailingCommas = true");
        Assert.Equal([new(new(1))], Read<Box<User>>(Commas, new() { AllowTrailingCommas = true }));
        Refused<Box<User>>(Comments, "ReadCommentHandling = JsonCommentHandling.Skip");
        Assert.Equal([new(new(1))], Read<Box<User>>(Comments, new() { ReadCommentHandling = JsonCommentHandling.Skip }));
    }

    [Fact]
    public void DerivedTypesAndExtensionData_FollowTheRules()
    {
        Assert.Equal([new Dog("good", 2)], Read<Animal>("{'trick_count':'2','$type':'dog','type':'good'}"));
        Refused<Animal>("{'$type':'dog','type':'good'}", "'TrickCount'");

        Open open = Read<Open>("{'user_id':1,'UserId':2,'other':[NaN]}").Single();
        Assert.Equal((2, """{"user_id":1,"other":["NaN"]}"""), (open.UserId, JsonSerializer.Serialize(open.Rest)));
    }

    [Fact]
    public void PropertyInALine_BeatsAFoldersName()
    {
        _folder.Write("level=1/a.jsonl", Json("{'id':1,'level':2}\n{'id':2}"));
        _folder.Write("level=3/a.jsonl", Json("{'id':3}"));
        var source = new JsonLinesSource<Grown>(_folder.Path, null);

        Assert.Equal([2, 1, 3], Scans.Column<int>(source, "Level"));
        Assert.Equal([1, 2], Scans.Column<int>(source, "Id", Scans.Where(source, "Level", ExpressionType.Equal, 2)));
    }

    private static string Json(string text) => text.Replace('\'', '"');

    private JsonLinesSource<T> Source<T>(string lines, JsonSerializerOptions? options = null) =>
        new(_folder.Write("a.jsonl", Json(lines)), options);

    private List<T> Read<T>(string lines, JsonSerializerOptions? options = null)
    {
        JsonLinesSource<T> source = Source<T>(lines, options);
        List<T> rows = StorageJob.ReadAll<T>(source);
        Assert.Equal(rows.Count, Scans.Count(source));
        return rows;
    }

    private void Refused<T>(string lines, params string[] words)
    {
        Scans.Refuses(() => StorageJob.ReadAll<T>(Source<T>(lines)), words);
        Scans.Refuses(() => Scans.Count(Source<T>(lines)), words);
    }

    private T SameAsInCsv<T>(string text)
    {
        T value = StorageJob.ReadAll<Box<T>>(new CsvSource<Box<T>>(_folder.Write("a.csv", $"Value\n\"{text}\""), new())).Single().Value;
        T column = Read<Box<T>>($"{{'value':'{text}'}}").Single().Value;
        T nested = Read<Box<Box<T>[]>>($"{{'value':[{{'value':'{text}'}}]}}").Single().Value[0].Value;
        Assert.Equal(JsonSerializer.Serialize(new[] { value, value }), JsonSerializer.Serialize(new[] { column, nested }));
        return value;
    }

    private sealed record Box<T>(T Value);

    private sealed record Row(string Item, int Qty, decimal Price);

    private sealed record User(int UserId);

    private sealed record Visit(int Id, User User, List<User> Friends, Dictionary<string, User> ByName);

    private sealed record Renamed([property: Column("body_mass_g")] int Weight);

    private sealed record Started([property: JsonPropertyName("t")] int Start);

    private sealed record Candle([property: JsonPropertyName("t")] int Start, [property: JsonPropertyName("T")] int End);

    private sealed record Grown(int Id, decimal? Discount, int Level = 7);

    private sealed record Open(int UserId)
    {
        [JsonExtensionData]
        public Dictionary<string, JsonElement> Rest { get; set; }
    }

    [JsonDerivedType(typeof(Dog), "dog")]
    private abstract record Animal(string Type);

    private sealed record Dog(string Type, int TrickCount) : Animal(Type);

    [JsonSerializable(typeof(Visit))]
    private sealed partial class Generated : JsonSerializerContext;
}
