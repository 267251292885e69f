"""One made-up row of each built-in layout. `{n}` stands for a serial number, so that a row can be repeated."""
# ruff: noqa: E501

from typing import NamedTuple

NS = 1_700_000_000_123_456_789
"""2023-11-14T22:13:20.123456789Z, which is 17:13:20 in New York."""
US, MS, S = NS // 10**3 * 10**3, NS // 10**6 * 10**6, NS // 10**9 * 10**9


class Sample(NamedTuple):
    layout: str
    file: str
    header: str
    row: str
    ns: int
    symbol: str
    key: str = ""
    price: float | None = None
    told: tuple[tuple[str, str], ...] = ()

    def text(self, rows: int) -> str:
        lines = (self.row.replace("{n}", str(n)) for n in range(7, 7 + rows))
        return "\n".join(filter(None, [self.header, *lines])) + "\n"


_DATABENTO = "ts_recv,ts_event,rtype,publisher_id,instrument_id,action,side,depth,price,size,flags,sequence,symbol"
_BBO = "ts_recv,ts_event,rtype,publisher_id,instrument_id,price,size,bid_px_00,ask_px_00,symbol"
_MEX = "timestamp,symbol,side,size,price,tickDirection,trdMatchID,grossValue,homeNotional,foreignNotional"
_UTC = (("zone", "UTC"),)

SAMPLES = [
    Sample("binance-book-stream", "a.jsonl", "", '{"e":"bookTicker","u":{n},"s":"BTCUSDT","b":"10.4","B":"1","a":"10.5","A":"2","T":1700000000123,"E":1700000000125}', MS, "BTCUSDT", "bookTicker+7"),
    Sample("binance-depth-stream", "a.jsonl", "", '{"e":"depthUpdate","E":1700000000125,"T":1700000000123,"s":"BTCUSDT","U":1,"u":{n},"pu":0,"b":[["10.4","1"]],"a":[]}', MS, "BTCUSDT", "7"),
    Sample("binance-kline-stream", "a.jsonl", "", '{"e":"kline","E":1700000000123,"s":"BTCUSDT","k":{"t":1699999980000,"i":"1m","o":"1","c":"2","h":"3","n":{n},"x":false}}', MS, "BTCUSDT", "kline+1m+1699999980000+7+false"),
    Sample("binance-mark-stream", "a.jsonl", "", '{"e":"markPriceUpdate","E":1700000000123,"s":"BTCUSDT","p":"10.5","i":"10.{n}","T":1700006400000}', MS, "BTCUSDT", "", 10.5),
    Sample("bybit-trade-stream", "a.jsonl", "", '{"topic":"publicTrade.BTCUSDT","ts":1700000000125,"data":[{"i":"{n}","T":1700000000123,"p":"10.5","v":"2","S":"Buy","s":"BTCUSDT"}]}', MS, "BTCUSDT", "7", 10.5),
    Sample("hyperliquid-stream", "a.jsonl", "", '{"channel":"trades","data":[{"coin":"BTC","px":"10.5","sz":"2","time":1700000000123,"tid":{n}}]}', MS, "BTC", "7", 10.5),
    Sample("binance-spot-book-stream", "a.log", "", '1700000000.123: {"u":{n},"s":"BNBUSDT","b":"10.4","B":"1","a":"10.5","A":"2"}', MS, "BNBUSDT", "7"),
    Sample("okx-trade-stream", "a.jsonl", "", '{"arg":{"channel":"trades","instId":"BTC-USDT"},"data":[{"instId":"BTC-USDT","tradeId":"{n}","px":"10.5","sz":"2","side":"buy","ts":"1700000000123","count":"1","source":"0"}]}', MS, "BTC-USDT", "7", 10.5),
    Sample("kraken-trade-stream", "a.log", "", '1700000000.123: [9,[["10.5","2","1700000000.100000","s","l",""]],"trade","XBT/USD"]', MS, "XBT/USD", "", 10.5),
    Sample("upbit-trade-stream", "a.jsonl", "", '{"ty":"trade","cd":"KRW-BTC","tms":1700000000123,"ttms":1700000000000,"tp":10.5,"tv":2,"sid":{n},"st":"REALTIME"}', MS, "KRW-BTC", "7", 10.5),
    Sample("binance-agg-stream", "a.jsonl", "", '{"e":"aggTrade","E":1700000000125,"s":"BTCUSDT","a":5,"p":"10.5","q":"2","f":{n},"l":{n},"T":1700000000123,"m":true}', MS, "BTCUSDT", "7", 10.5),
    Sample("binance-agg-trades", "BTCUSDT-aggTrades-2023-11.csv", "", "5,10.5,2,{n},{n},1700000000123,True,True", MS, "BTCUSDT", "7", 10.5),
    Sample("binance-agg-trades-header", "BTCUSDT-aggTrades-2023-11.csv", "agg_trade_id,price,quantity,first_trade_id,last_trade_id,transact_time,is_buyer_maker", "5,10.5,2,{n},{n},1700000000123,true", MS, "BTCUSDT", "7", 10.5),
    Sample("binance-depth", "a.csv", "symbol,timestamp,first_update_id,last_update_id,side,update_type,price,qty,pu", "BTCUSDT,1700000000123,1,{n},a,set,10.5,2,0", MS, "BTCUSDT", "7", 10.5),
    Sample("binance-stream", "a.jsonl", "", '{"e":"trade","E":1700000000125,"s":"BTCUSDT","t":{n},"p":"10.5","q":"2","T":1700000000123,"m":true}', MS, "BTCUSDT", "7", 10.5),
    Sample("binance-trades", "BTCUSDT-trades-2023-11-14.csv", "", "{n},10.5,2,21,1700000000123,True,True", MS, "BTCUSDT", "7", 10.5),
    Sample("binance-trades-header", "BTCUSDT-trades-2023-11-14.csv", "id,price,qty,quote_qty,time,is_buyer_maker", "{n},10.5,2,21,1700000000123456,true", US, "BTCUSDT", "7", 10.5),
    Sample("bitmex-trades", "20231114.csv", _MEX, "2023-11-14D22:13:20.123456000,XBTUSD,Buy,2,10.5,PlusTick,ab-{n},1,1,1", US, "XBTUSD", "ab-7", 10.5),
    Sample("bloomberg-bpipe", "a.csv", "SECURITY,EVT_TRADE_DATE_RT,EVT_TRADE_TIME_RT,EVT_TRADE_PRICE_RT,EVT_TRADE_SIZE_RT,EVT_TRADE_IDENTIFIER_RT", "IBM US Equity,2023-11-14,22:13:20.123456,10.5,2,{n}", US, "IBM US Equity", "7", 10.5, _UTC),
    Sample("bloomberg-intraday-ticks", "a.csv", "time,type,value,size,conditionCodes", "2023-11-14T22:13:20.123,TRADE,10.5,2,", MS, "", "", 10.5, _UTC),
    Sample("bloomberg-xbbg", "a.csv", ",IBM US Equity,IBM US Equity,IBM US Equity,IBM US Equity,IBM US Equity\n,volume,typ,cond,exch,value", "2023-11-14 17:13:20-05:00,2,TRADE,OL,N,10.5", S, "", "", 10.5),
    Sample("bybit-trades", "BTCUSDT2023-11-14.csv", _MEX, "1700000000.123,BTCUSDT,Buy,2,10.5,PlusTick,ab-{n},1,1,1", MS, "BTCUSDT", "ab-7", 10.5),
    Sample("coinbase-trades", "a.jsonl", "", '{"type":"match","trade_id":{n},"side":"buy","size":"2","price":"10.5","product_id":"BTC-USD","time":"2023-11-14T22:13:20.123456Z"}', US, "BTC-USD", "7", 10.5),
    Sample("databento-decimal", "a.csv", _DATABENTO, "2023-11-14T22:13:21Z,2023-11-14T22:13:20.123456789Z,0,1,5,T,A,0,10.500000000,2,0,{n},ESZ3", NS, "ESZ3", "7", 10.5),
    Sample("databento-fixed", "a.csv", _DATABENTO, f"{NS + 5},{NS},0,1,5,T,A,0,10500000000,2,0,{{n}},ESZ3", NS, "ESZ3", "7", 10.5),
    Sample("databento-decimal-bbo", "a.csv", _BBO, "2023-11-14T22:13:20Z,2023-11-13T10:00:00Z,195,1,5,9.000000000,2,1.100000000,1.200000000,ESZ3", S, "ESZ3"),
    Sample("databento-fixed-bbo", "a.csv", _BBO, f"{S},{S - 10**14},195,1,5,9000000000,2,1100000000,1200000000,ESZ3", S, "ESZ3"),
    Sample("fix-log", "a.log", "", "8=FIX.4.4\x019=70\x0135=8\x0134={n}\x0152=20231114-22:13:20.123\x0155=IBM\x0131=10.5\x0160=20231114-22:13:20\x0110=001\x01", MS, "IBM", "", 10.5),
    Sample("histdata-ticks", "DAT_ASCII_EURUSD_T_202311.csv", "", "20231114 171320123,1.1,1.2,0", MS, "EURUSD"),
    Sample("iso-offset-quotes", "usdjpy.csv", "timestamp,bid,ask", "2023-11-14 23:13:20.123000+01:00,1.1,1.2", MS, "USDJPY"),
    Sample("kraken-trades", "XBTEUR.csv", "", "1700000000,10.5,2.0", S, "XBTEUR", "", 10.5),
    Sample("lean-equity-trades", "usa/20231114_ibm_Trade_Tick.csv", "", "62000123,105000,2,P,0,0", MS, "IBM", "", 10.5),
    Sample("lean-equity-quotes", "usa/20231114_ibm_Quote_Tick.csv", "", "62000123,11000,1,12000,1,P,1,0", MS, "IBM"),
    Sample("lean-futures-quotes", "comex/20231114_gc_tick_quote_202312.csv", "", "80000123,1.1,1,1.2,1,usa,,0", MS, "GC202312"),
    Sample("lean-quotes", "fxcm/20231114_eurusd_tick_quote.csv", "", "62000123,1.1,1.2", MS, "EURUSD"),
    Sample("lean-trades", "comex/20231114_gc_tick_trade_202312.csv", "", "80000123,10.5,2,usa,,0", MS, "GC202312", "", 10.5),
    Sample("lobster-messages", "IBM_2023-11-14_34200000_57600000_message_1.csv", "", "62000.123456788997,4,{n},2,105000,-1", NS, "IBM", "", 10.5),
    Sample("lseg-time-and-sales", "a.csv", "#RIC,Domain,Date-Time,GMT Offset,Type,Price,Volume,Exch Time,Unique Trade Identification", "IBM.N,Market Price,2023-11-14T22:13:20.123456789Z,-5,Trade,10.5,2,22:13:20.100000000,{n}", NS, "IBM.N", "7", 10.5),
    Sample("nyse-taq-quotes", "SPLITS_US_ALL_BBO_I_20231114", "Time|Exchange|Symbol|Bid_Price|Bid_Size|Offer_Price|Offer_Size|Quote_Condition|Sequence_Number|Participant_Timestamp", "171320123456789|N|IBM|1.1|1|1.2|1|R|{n}|171320123000000", NS, "IBM", "7"),
    Sample("nyse-taq-trades", "EQY_US_ALL_TRADE_20231114", "Time|Exchange|Symbol|Sale Condition|Trade Volume|Trade Price|Trade Id|Trade Reporting Facility|Participant Timestamp", "171320123456789|N|IBM|@|2|10.5|{n}| |171320123000000", NS, "IBM", "7", 10.5),
    Sample("pair-csv", "a.csv", "timestamp,exchange_time,symbol,trade_id,price,size", "1700000000.123456,2023-11-14T22:13:20Z,IBM,{n},10.5,2", US, "IBM", "7", 10.5),
    Sample("polygon-crypto-trades", "2023-11-14.csv", "ticker,conditions,exchange,id,participant_timestamp,price,size", f"X:BTC-USD,1,1,{{n}},{US},10.5,2", US, "X:BTC-USD", "7", 10.5),
    Sample("polygon-futures", "2023-11-14.csv", "ticker,timestamp,sequence_number,report_sequence,price,size,session_end_date", f"ESZ3,{NS},{{n}},4,10.5,2,2023-11-15", NS, "ESZ3", "7", 10.5),
    Sample("polygon-quotes", "2023-11-14.csv", "ticker,ask_exchange,ask_price,bid_exchange,bid_price,participant_timestamp,sequence_number,sip_timestamp", f"IBM,10,1.2,10,1.1,{MS},{{n}},{NS}", NS, "IBM", "7"),
    Sample("polygon-trades", "2023-11-14.csv", "ticker,conditions,correction,exchange,id,participant_timestamp,price,sequence_number,sip_timestamp,size,tape,trf_id,trf_timestamp", f'IBM,"12,37",0,10,{{n}},{MS},10.5,{{n}},{NS},2,1,0,0', NS, "IBM", "7", 10.5),
    Sample("tardis-csv", "a.csv", "exchange,symbol,timestamp,local_timestamp,id,side,price,amount", "bitmex,XBTUSD,1700000000123000,1700000000123456,{n},buy,10.5,2", MS, "XBTUSD", "7", 10.5),
    Sample("wrds-taq-quotes", "a.csv", "DATE,TIME_M,EX,BID,BIDSIZ,ASK,ASKSIZ,QU_SEQNUM,SYM_ROOT,SYM_SUFFIX", "20231114,17:13:20.123456789,N,1.1,1,1.2,1,{n},IBM,", NS, "IBM", "7"),
    Sample("wrds-taq-trades", "a.csv", "DATE,TIME_M,EX,SYM_ROOT,SYM_SUFFIX,SIZE,PRICE,TR_CORR,TR_SEQNUM,TR_ID,TR_RF", "2023-11-14,17:13:20.123456789,N,IBM,,2,10.5,00,{n},{n},", NS, "IBM", "7", 10.5),
]  # fmt: skip
