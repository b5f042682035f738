''' <summary>Queries as Visual Basic programs write them. Each takes the numbers from 0 and gives a result in a defined order.</summary>
Public Module VisualBasicQueries
    Public ReadOnly Property All As New Dictionary(Of String, Func(Of IQueryable(Of Integer), IEnumerable)) From {
        {"arithmetic", Function(numbers) From n In numbers Select n \ 3 + n / 4 + n ^ 2 + (n Mod 5) + (n << 33) - CInt(n / 2)},
        {"conversions", Function(numbers) From n In numbers Select CStr(n) & CInt(n > 3) & CShort(n) * 2S & CDec(n) / 8D & ChrW(65 + n) & CBool(n)},
        {"string comparison", Function(numbers) From n In numbers Let s = If(n Mod 4 = 0, Nothing, CStr(n)) Where s = "" OrElse s > "3" Select s},
        {"text comparison", AddressOf IgnoringCase},
        {"type identity", Function(numbers) From n In numbers Let o = If(n Mod 2 = 0, CObj(n), "a") Where o.GetType() Is GetType(Integer) Select n},
        {"like", Function(numbers) From n In numbers Where CStr(n) Like "1#"},
        {"three-valued logic", Function(numbers) From n In numbers Let m = If(n Mod 3 = 0, New Integer?(), n) Select a = m > 4, b = m > 4 AndAlso n < 9, c = m = 2 OrElse n = 3, d = Not m < 7},
        {"nullable conditions", Function(numbers) From n In numbers Let m = If(n Mod 3 = 0, New Decimal?(), n) Where m > 4 Select If(m * 2, -1D)},
        {"dates", Function(numbers) From n In numbers Let day = #1/31/2020#.AddDays(n) Where day > #2/10/2020# Select day},
        {"type tests", Function(numbers) From n In numbers Let o = If(n > 5, CObj(n), "text") Where TypeOf o Is String OrElse o IsNot Nothing Select TryCast(o, String)},
        {"properties with parameters", Function(numbers) From n In numbers Let c = New Cell With {.Value = n} Select c.Times(3) + c(1) + CStr(n).Chars(0).GetHashCode()},
        {"by reference", Function(numbers) From n In numbers Select Doubled(New Cell With {.Value = n}.Value) + Doubled(n + 1)},
        {"parameter by reference", Function(numbers) numbers.Where(Function(n) Doubled(n) > 9 AndAlso n < 30)},
        {"method groups", Function(numbers) From n In numbers Select {n, 2}.Select(AddressOf Square).Sum()},
        {"captured values", AddressOf Captured},
        {"anonymous types", Function(numbers) numbers.Select(Function(n) New With {Key .Rest = n Mod 4, .Other = n}).Distinct().OrderBy(Function(x) x.Other)},
        {"grouping", Function(numbers) From n In numbers Group By rest = n Mod 4, big = n > 9 Into Count(), total = Sum(n), Max(n) Order By rest, big},
        {"joining", Function(numbers) From a In numbers Join b In numbers On a * 2 Equals b Order By a Descending Skip 1 Take 5},
        {"group joining", Function(numbers) From a In numbers Group Join b In numbers On a Equals b \ 3 Into Count() Order By a},
        {"aggregates", Function(numbers) {Aggregate n In numbers Where n > 2 Into Sum(n)}}
    }

    Private Function Captured(numbers As IQueryable(Of Integer)) As IEnumerable
        Dim limit = 7
        Return From n In numbers Where n < limit
    End Function

    Private Function Square(n As Integer) As Integer
        Return n * n
    End Function

    Private Function Doubled(ByRef n As Integer) As Integer
        n *= 2
        Return n
    End Function

    Private NotInheritable Class Cell
        Public Property Value As Integer

        Public ReadOnly Property Times(factor As Integer) As Integer
            Get
                Return Value * factor
            End Get
        End Property

        Default Public ReadOnly Property Plus(other As Integer) As Integer
            Get
                Return Value + other
            End Get
        End Property
    End Class
End Module
