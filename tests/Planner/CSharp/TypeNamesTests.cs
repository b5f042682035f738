using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;
using DryadNet.Planner.CSharp;

namespace DryadNet.Planner.Tests;

public class TypeNamesTests
{
    [Theory]
    [InlineData(typeof(int?[][,]), "int?[][,]")]
    [InlineData(typeof(Vertex.Utf8Text), "Utf8Text")]
    [InlineData(typeof(Dictionary<string, long>.Enumerator), "global::System.Collections.Generic.Dictionary<string, long>.Enumerator")]
    [InlineData(typeof(TypeNamesTests), "DryadNet_Planner_Tests_dll::DryadNet.Planner.Tests.TypeNamesTests")]
    public void Names_AreReadable(Type type, string name) => Assert.Equal(name, new TypeNames().Of(type));

    [Fact]
    public void SameNames_InTwoAssemblies_StayApart()
    {
        string[] names =
        [
            "<>f__AnonymousType0",
            "class.int",
            "System.Index",
            "DryadNet.Vertex.Utf8Text",
            "a b*/\"c",
            "1st",
            "x,y+[z]",
            "ǃ0041",
        ];
        AssertNamed([typeof(Index), typeof(Vertex.Utf8Text), .. Saved("one-1", names), .. Saved("two.2", names)]);
    }

    [Fact]
    public void HiddenTypes_OfTheFrameworkAndOfTheCompiler_CanBeNamed() =>
        AssertNamed(
            [
                typeof(int).GetType(),
                Enumerable.Range(0, 2).Select(n => new { n }).GetType(),
                .. typeof(TypeNamesTests).Assembly.GetTypes().Where(type => !type.ContainsGenericParameters && type.Name.Contains('<')),
            ]
        );

    [Fact]
    public void TypeEmittedAtRunTime_IsRefusedWithARemedy()
    {
        Type type = AssemblyBuilder
            .DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.RunAndCollect)
            .DefineDynamicModule("Emitted")
            .DefineType("Row")
            .CreateType();
        Assert.Contains("'Emitted', which was emitted at run time", Assert.Throws<DryadPlanException>(() => AssertNamed([type])).Message);
    }

    private static void AssertNamed(Type[] types)
    {
        Expression all = Expression.NewArrayInit(typeof(Type), types.Select(type => Expression.Constant(type)));
        Assert.Equal(types, (Type[])WrittenCode.Compile(Expression.Lambda(all))[0].DynamicInvoke());
    }

    private static Type[] Saved(string assemblyName, string[] typeNames)
    {
        var builder = new PersistedAssemblyBuilder(new AssemblyName(assemblyName), typeof(object).Assembly);
        ModuleBuilder module = builder.DefineDynamicModule(assemblyName);
        Array.ForEach(typeNames, name => module.DefineType(name).CreateType());
        var image = new MemoryStream();
        builder.Save(image);
        image.Position = 0;
        return new AssemblyLoadContext(assemblyName).LoadFromStream(image).GetTypes();
    }
}
